import { z } from 'zod';
import type { Site } from '#loader/site.ts';
import type { HttpShape } from '#model/manifest.ts';
import type { ProcessHeader } from './machine.ts';

export const http = z.strictObject({
  names: z.record(z.string(), z.string().min(1)).optional().describe("Callers' names for input and output fields."),
  request: z.string().optional().describe('The input field that takes the whole body.'),
  response: z.string().optional().describe('The output field that is the whole answer.'),
  nullIfEmpty: z
    .array(z.enum(['text', 'list']))
    .optional()
    .describe('The types of output field that are answered as null when they are empty.'),
});

export function readHttp(shape: HttpShape, { input, output }: ProcessHeader, site: Site): HttpShape {
  const check = (name: string | undefined, what: string, known: string[], at: Site): void => {
    if (name !== undefined && !known.includes(name)) at.report('unknown-name', { what, name, known });
  };
  check(shape.request, 'input', Object.keys(input), site.at('request'));
  check(shape.response, 'output', Object.keys(output), site.at('response'));
  for (const [name, outer] of Object.entries(shape.names ?? {})) {
    check(name, 'input or output', Object.keys({ ...input, ...output }), site.at('names', name));
    const beside = [input, output].flatMap((fields) => (Object.hasOwn(fields, name) ? Object.keys(fields) : []));
    const other = beside.find((each) => each !== name && [each, shape.names?.[each]].includes(outer));
    if (other) site.at('names', name).report('name-clash', { detail: `"${outer}" is the name of ${other} too.` });
  }
  return shape;
}
