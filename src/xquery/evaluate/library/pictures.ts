import jsonata from 'jsonata';
import { failure } from '../items.ts';
import { type Moment, zoneText } from './moment.ts';

/** The pictures of `format-number`, `format-integer` and `format-dateTime`. */
export interface Pictures {
  number(number: number, picture: string): string;
  integer(number: number, picture: string): string;
  moment(moment: Moment, picture: string): string;
}

interface Builtin {
  implementation(value: number, picture: string): string;
}

/** JSONata implements XQuery's pictures, and fontoxpath does not. Its functions are taken out to be called synchronously. */
export async function loadPictures(): Promise<Pictures> {
  const [formatNumber, formatInteger, fromMillis]: Builtin[] = await BUILTINS.evaluate(null);
  return {
    number: (number, picture) => writeNumber(formatNumber, number, picture),
    integer: (number, picture) => format(formatInteger, number, picture),
    moment: (moment, picture) =>
      picture.replace(/\[\[|\]\]|\[([^\]]*)\]/g, (token, marker?: string) => {
        if (marker === undefined) return token.charAt(0);
        return (
          ownMarker(marker.replace(/\s/g, ''), moment) ?? format(fromMillis, moment.clock.getTime(), token, picture)
        );
      }),
  };
}

const BUILTINS = jsonata('[$formatNumber, $formatInteger, $fromMillis]');

function format(builtin: Builtin | undefined, value: number, picture: string, whole = picture): string {
  try {
    return String(builtin?.implementation(value, picture));
  } catch {
    throw failure('FOFD1340', `"${whole}" is not a valid picture.`);
  }
}

const SCIENTIFIC = /^([^\d#.]*)([\d#.,]+)(e\d+)(.*)$/s;

/** JSONata never finds the exponent of zero or of a negative number, and writes 1e21 as just that. */
function writeNumber(builtin: Builtin | undefined, number: number, picture: string): string {
  if (!Number.isFinite(number)) return String(number);
  const [positive = '', negative = `-${positive}`] = picture.split(';');
  const [, prefix, mantissa = '', exponent = '', suffix] = SCIENTIFIC.exec(number < 0 ? negative : positive) ?? [];
  if (prefix === undefined) {
    if (Math.abs(number) >= 1e21) throw failure('FOAR0002', `${number} is too large for the picture "${picture}".`);
    return (Number.isInteger(number) ? writeWhole : format)(builtin, number, picture);
  }
  const digits =
    number === 0
      ? format(builtin, 0, mantissa, picture) + exponent.replace(/\d/g, '0')
      : format(builtin, Math.abs(number), mantissa + exponent, picture);
  return `${prefix}${digits}${suffix}`;
}

/**
 * JSONata scales a number by its picture, which changes the last digits of a long one. Only a power of ten is
 * unaffected.
 */
function writeWhole(builtin: Builtin | undefined, number: number, picture: string): string {
  const digits = [...String(Math.abs(number))];
  const frame = format(builtin, Math.sign(number) * Number(`1e${digits.length - 1}`), picture);
  return frame.replace(/1.*/s, (figures) => figures.replace(/\d/g, (zero) => digits.shift() ?? zero));
}

/** JSONata formats fractional seconds as an integer, and gets negative offsets wrong unless they are whole hours. */
function ownMarker(marker: string, { clock, offset }: Moment): string | undefined {
  if (marker.startsWith('f')) {
    const digits = clock.toISOString().slice(20, 23);
    const width = Number(/,(?:\d+-)?(\d+)$/.exec(marker)?.[1] ?? marker.length - 1);
    return marker === 'f' || marker === 'f1'
      ? digits.replace(/0{1,2}$/, '')
      : digits.padEnd(width, '0').slice(0, width);
  }
  if (!/^[Zz]/.test(marker)) return undefined;
  if (offset === undefined || (offset === 0 && marker.endsWith('t'))) return zoneText(offset);
  const zone = offset === 0 ? '+00:00' : zoneText(offset);
  return `${marker.startsWith('z') ? 'GMT' : ''}${/^.\d{3,4}t?$/.test(marker) ? zone.replace(':', '') : zone}`;
}
