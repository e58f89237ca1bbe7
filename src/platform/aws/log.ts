import type { JsonObject } from '#model/json.ts';
import type { Log } from '../log.ts';

/** One JSON object a line, which CloudWatch indexes by field. `console` would put text of its own before each. */
export function awsLog(out: Pick<NodeJS.WritableStream, 'write'> = process.stdout): Log {
  const line =
    (level: string) =>
    (message: string, fields: JsonObject = {}): void => {
      out.write(`${JSON.stringify({ ...fields, timestamp: new Date().toISOString(), level, message })}\n`);
    };
  return { info: line('INFO'), error: line('ERROR') };
}
