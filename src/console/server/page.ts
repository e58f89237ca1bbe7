import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { Context } from 'hono';
import { getMimeType } from 'hono/utils/mime';

const BUILT = path.join(createRequire(import.meta.url).resolve('stepgate/package.json'), '../dist/console');

/** The HTML of the single-page app. */
export function page(context: Context): Response {
  return context.html(`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="csp-nonce" nonce="${context.get('secureHeadersNonce')}">
    <title>Stepgate</title>
    <link rel="icon" href="/console/assets/icon.svg">
    <link rel="stylesheet" href="/console/assets/main.css">
    <script type="module" src="/console/assets/main.js"></script>
  </head>
  <body>
    <div id="root"></div>
    <noscript>The console needs JavaScript.</noscript>
  </body>
</html>
`);
}

export async function asset(context: Context, name: string): Promise<Response> {
  const content = /^\w[\w.-]*$/.test(name) && (await readFile(path.join(BUILT, name)).catch(() => undefined));
  if (!content) return context.notFound();
  return context.body(new Uint8Array(content), 200, { 'Content-Type': getMimeType(name) ?? 'text/plain' });
}
