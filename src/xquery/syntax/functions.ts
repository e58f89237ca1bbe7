import { ANY, type Field, listOf, type TypeName } from '#model/fields.ts';
import { matchName, own } from '#model/names.ts';

/**
 * How a function converts an argument. `text`, `number`, `truth`, `date`, `datetime` and `time` give one value of that
 * kind. `items` is a sequence, unchanged. `values` is a sequence with each element replaced by its typed value. `whole`
 * is one value, where a list stays a list.
 */
export type ParameterKind = 'text' | 'number' | 'truth' | 'date' | 'datetime' | 'time' | 'items' | 'values' | 'whole';

export interface FunctionSignature {
  readonly parameters: readonly ParameterKind[];
  readonly least: number;
  /** Past `parameters`, the last of them repeats. */
  readonly most: number;
  readonly result: Field;
}

/** Names, then `parameters > result`. A parameter with `?` is optional, and one with `*` repeats. */
const WRITTEN: Readonly<Record<string, string>> = {
  '||': 'text text > text',
  '+ - * div mod': 'values values > any',
  idiv: 'values values > integer',
  '= != < <= > >= eq ne lt le gt ge': 'values values > boolean',
  'and or': 'truth truth > boolean',
  to: 'number number > integer[]',

  concat: 'text text* > text',
  'string normalize-space upper-case lower-case encode-for-uri iri-to-uri': 'text > text',
  'normalize-unicode util:ltrim util:rtrim util:base64Encode util:base64Decode': 'text text? > text',
  'util:trim util:escapeJSON util:escapeXML util:md5 util:sha256': 'text > text',
  'string-length': 'text > integer',
  'string-join': 'items text? > text',
  substring: 'text number number? > text',
  'substring-before substring-after': 'text text > text',
  'contains starts-with ends-with codepoint-equal': 'text text > boolean',
  compare: 'text text > integer',
  translate: 'text text text > text',
  'string-to-codepoints': 'text > integer[]',
  'codepoints-to-string': 'values > text',
  matches: 'text text text? > boolean',
  replace: 'text text text text? > text',
  'analyze-string': 'text text text? > any',
  tokenize: 'text text? text? > text[]',
  'util:lpad util:rpad': 'text number text? > text',
  'util:instr': 'text text number? number? > integer',

  number: 'values > number',
  'abs math:sqrt math:exp math:exp10 math:log math:log10 math:sin math:cos math:tan': 'number > number',
  'floor ceiling': 'number > integer',
  'round round-half-to-even': 'number number? > number',
  'math:pow': 'number number > number',
  'math:pi util:random': '> number',
  sum: 'values values? > any',
  'avg min max': 'values > any',
  'format-number format-integer': 'number text > text',
  'util:toDecimal': 'text number? > number',
  'util:toInteger': 'text truth? > integer',
  'util:safeNumber': 'values > number',

  'true false': '> boolean',
  'not boolean': 'truth > boolean',
  'empty exists': 'items > boolean',
  'util:isNull': 'values > boolean',
  'util:iif': 'truth items items? > any',
  'util:in': 'values values* > boolean',
  'util:decode': 'values values values values* > any',
  error: 'items? text? > any',

  'count list:count': 'items > integer',
  'head list:head zero-or-one exactly-one': 'items > any',
  'tail list:tail reverse one-or-more unordered': 'items > list',
  'list:append': 'items items > list',
  'list:list': 'items* > list',
  subsequence: 'items number number? > list',
  'insert-before': 'items number items > list',
  remove: 'items number > list',
  'distinct-values': 'values > list',
  'index-of': 'values values > integer[]',
  'deep-equal': 'items items > boolean',
  sort: 'items items? items? > list',
  'for-each filter': 'items items > list',
  'fold-left fold-right': 'items items items > any',
  'position last': '> integer',
  data: 'values > any',

  'current-date': '> date',
  'current-dateTime date:now': '> datetime',
  'current-time implicit-timezone': '> any',
  'date:getLocalTZ': '> text',
  dateTime: 'date time > datetime',
  'year-from-date month-from-date day-from-date': 'date > integer',
  'year-from-dateTime month-from-dateTime day-from-dateTime': 'datetime > integer',
  'hours-from-dateTime minutes-from-dateTime date:dateToMillis': 'datetime > integer',
  'seconds-from-dateTime': 'datetime > number',
  'timezone-from-dateTime': 'datetime > any',
  'hours-from-time minutes-from-time': 'time > integer',
  'seconds-from-time': 'time > number',
  'years-from-duration months-from-duration days-from-duration': 'values > integer',
  'hours-from-duration minutes-from-duration': 'values > integer',
  'seconds-from-duration': 'values > number',
  'adjust-dateTime-to-timezone': 'datetime text? > datetime',
  'adjust-date-to-timezone': 'date text? > any',
  'adjust-time-to-timezone': 'time text? > any',
  'format-dateTime format-date': 'datetime text text? text? text? > text',
  'format-time': 'time text text? text? text? > text',
  'date:toChar': 'datetime text? > text',
  'date:toDate': 'text text? > datetime',
  'date:addToDate': 'datetime text number > datetime',
  'date:dateDiff': 'datetime datetime text > number',
  'date:getDatePart': 'datetime text > integer',
  'date:lastDay': 'datetime > datetime',
  'date:trunc': 'datetime text? > datetime',
  'date:millisToDate': 'number > datetime',

  'xs:string xs:anyURI xs:untypedAtomic': 'values > text',
  'xs:integer xs:int xs:long xs:short': 'values > integer',
  'xs:decimal xs:double xs:float': 'values > number',
  'xs:boolean': 'values > boolean',
  'xs:date': 'values > date',
  'xs:dateTime': 'values > datetime',
  'xs:time xs:duration xs:dayTimeDuration xs:yearMonthDuration xs:base64Binary xs:hexBinary': 'values > any',
  'xs:QName': 'text > any',
  QName: 'text text > any',

  'name local-name namespace-uri': 'items > text',
  'root node-name': 'items > any',
  'has-children': 'items > boolean',
  'parse-xml util:parseXML util:parseDocument parse-json util:parseJSON': 'text > any',
  'serialize saxon:serialize': 'items items? > text',
  'util:toXML': 'items > text',
  'util:toJSON': 'whole > text',
  'util:simplifyXml': 'items > any',
  'util:member sff:getAttachmentProperty': 'whole text > any',
  'map:get map:remove array:get array:append map:entry': 'items items > any',
  'map:put': 'items values items > any',
  'map:contains': 'items values > boolean',
  'map:keys array:flatten': 'items > list',
  'map:size array:size': 'items > integer',
  'map:merge': 'items items? > any',
  'map:for-each': 'items items > list',

  lookup: 'text text whole? > any',
  'lookupValue dvm:lookupValue': 'text text text text whole? > any',
  'util:resolveURN ipd:setProcessTitle util:setProcessTitle': 'text > text',
  'util:generateUUID util:getOrganizationId util:getOrganizationName': '> text',
  'util:getProcessId infa:getProcessId util:getUserName util:getAssetName request:getRequestHTTPVerb': '> text',
  'sff:createAttachmentFromBase64': 'text text text > object',
  'sff:getBase64FromAttachment sff:getAttachmentName sff:getAttachmentContentType': 'whole > text',
  'sff:getAttachmentSize': 'whole > integer',
};

/** The allowlist of functions and operators that a formula can call. None reads a file or a URL. */
export const SIGNATURES: Readonly<Record<string, FunctionSignature>> = Object.fromEntries(
  Object.entries(WRITTEN).flatMap(([names, written]) => names.split(' ').map((name) => [name, readSignature(written)])),
);

function readSignature(written: string): FunctionSignature {
  const [before = '', after = ''] = written.split('> ');
  const parameters = before.split(' ').filter(Boolean);
  const item: Field = after === 'any' ? ANY : { type: after.replace('[]', '') as TypeName };
  return {
    parameters: parameters.map((parameter) => parameter.replace(/[?*]/, '') as ParameterKind),
    least: parameters.filter((parameter) => !/[?*]/.test(parameter)).length,
    most: before.includes('*') ? Infinity : parameters.length,
    result: after.endsWith('[]') ? listOf(item) : item,
  };
}

/** The name as `SIGNATURES` has it, if it does. */
export function functionName(written: string): string {
  const name = written.replace(/^fn:/, '');
  return own(SIGNATURES, name) ? name : (matchName(name, Object.keys(SIGNATURES)) ?? name);
}

export function parameterAt({ parameters }: FunctionSignature, index: number): ParameterKind {
  return parameters[Math.min(index, parameters.length - 1)] ?? 'items';
}
