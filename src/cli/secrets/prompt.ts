import { isUtf8 } from 'node:buffer';
import { createInterface } from 'node:readline/promises';
import { buffer } from 'node:stream/consumers';
import { CommandError } from '#model/command.ts';

/** What is piped in, without blank lines at its end; or what is typed, unseen. Never an argument, which others could see. */
export async function readSecret(name: string): Promise<string> {
  if (process.stdin.isTTY) return ask(name);
  const bytes = await buffer(process.stdin);
  if (!isUtf8(bytes))
    throw new CommandError('A secret is UTF-8 text, and this is not. Pipe a binary file through base64.');
  return new TextDecoder()
    .decode(bytes)
    .replace(/\r\n?/g, '\n')
    .replace(/\n\s*$/, '');
}

async function ask(name: string): Promise<string> {
  // With no output to echo to, readline edits the line and shows nothing.
  const terminal = createInterface({ input: process.stdin, terminal: true });
  terminal.on('SIGINT', () => terminal.close());
  process.stderr.write(`Value of ${name} (not shown): `);
  const lines: string[] = [];
  for await (const line of terminal) {
    lines.push(line);
    // A pasted key goes on to its END line.
    if (!lines[0]?.startsWith('-----BEGIN') || line.startsWith('-----END')) break;
  }
  terminal.close();
  process.stderr.write('\n');
  return lines.join('\n');
}
