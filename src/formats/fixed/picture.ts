/** A COBOL number whose digits are characters: `S` for a sign, and `V` where its point is implied. */
export const PICTURE = /^S?(9(\(\d+\))?)*(V(9(\(\d+\))?)*)?$/i;

/** The last digit carries the sign: as a mainframe writes 0 to 9 with a plus and with a minus, and as an ASCII machine does. */
const OVERPUNCHED = ['{ABCDEFGHI', '}JKLMNOPQR', 'pqrstuvwxy'];

/** The number that `written` stands for, in plain digits. What is no such number is given back, for its type to refuse. */
export function readPicture(written: string, picture: string): string {
  const [, before = '', body = '', last = '', after = ''] =
    /^\s*([+-]?)(\d*)([\d{}A-Rp-y])([+-]?)\s*$/.exec(written) ?? [];
  if (last === '') return written;
  const zone = OVERPUNCHED.findIndex((digits) => digits.includes(last));
  const fraction = picture.toUpperCase().split('V')[1] ?? '';
  const scale = [...fraction.matchAll(/9(?:\((\d+)\))?/g)].reduce((sum, [, count = 1]) => sum + Number(count), 0);
  const digits = `${body}${OVERPUNCHED[zone]?.indexOf(last) ?? last}`.padStart(scale + 1, '0');
  const sign = zone > 0 || before === '-' || after === '-' ? '-' : '';
  return scale === 0 ? sign + digits : `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}
