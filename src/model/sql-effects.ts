/** Comments, texts and quoted names, which say nothing of what a statement does. */
const INERT = /--.*|\/\*[\s\S]*?\*\/|'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`/g;

const WRITING_WORD = /\b(insert(?!\s*\()|(?<!\bfor\s+)update|delete|merge|into|nextval|next\s+value)\b/i;

/** Keywords that a parenthesis follows, and the common functions that change nothing. */
const HARMLESS = new Set(
  `select from where and or not in exists on join using as over by values any all some when then else case having union
  intersect except top filter group like between is lateral limit offset distinct count sum avg min max coalesce nullif
  nvl isnull ifnull cast convert decimal numeric number char varchar varchar2 nvarchar lower upper trim ltrim rtrim length
  len substr substring left right replace concat abs round floor ceil ceiling mod trunc extract now getdate dateadd datediff
  date year month day date_trunc date_format to_char to_date to_number row_number rank dense_rank lag lead greatest least
  decode string_agg array_agg group_concat listagg`.split(/\s+/),
);

/** False only for a query that plainly changes nothing. A function that is not known may do anything. */
export function mayWrite(sql: string): boolean {
  const code = sql.replace(INERT, ' _ ');
  if (!/^[\s(_]*(select|with|values|table|show)\b/i.test(code) || WRITING_WORD.test(code)) return true;
  return [...code.matchAll(/([\w$#.]+)\s*\(/g)].some(([, name = '']) => !HARMLESS.has(name.toLowerCase()));
}
