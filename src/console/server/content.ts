import { Readable } from 'node:stream';
import { type Context, Hono } from 'hono';
import { environmentFolder } from '#host/local/data-folder.ts';
import { CommandError } from '#model/command.ts';
import { mailBytes, readMail } from '../monitor/outbox.ts';
import { ownPagesOnly } from './guard.ts';
import { localFilesOf, onRuntime } from './runtime.ts';
import type { Workspace } from './workspace.ts';

/** Blocks scripts, forms, links and requests, in a unique origin. A mail keeps its styles and embedded images. */
const INERT = {
  'Content-Security-Policy':
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'self'",
  'X-Content-Type-Options': 'nosniff',
  'X-DNS-Prefetch-Control': 'off',
  'Cache-Control': 'no-store',
};

/** User content under `/console/api/content`: a mail's HTML for a frame, and everything else as a download. */
export function userContent(workspace: Workspace): Hono {
  const data = environmentFolder(workspace.options);
  return new Hono()
    .use(ownPagesOnly)
    .get('/mail/:id', async (context) => {
      const { html = '' } = await readMail(data, context.req.param('id'));
      // No policy stops `<link rel=preconnect>`, also in an inner frame. The sandbox lets no link open a window.
      const page = `<base target="_blank">${html.replace(/<(?=link|iframe)/gi, '<inert-')}`;
      return context.html(`<!doctype html><style>body { font: 14px system-ui }</style>${page}`, 200, INERT);
    })
    .get('/mail/:id/source', async (context) => {
      const id = context.req.param('id');
      return download(context, id, new Uint8Array(await mailBytes(data, id)));
    })
    .get('/mail/:id/:index', async (context) => {
      const { attachments } = await readMail(data, context.req.param('id'));
      const attachment = attachments[Number(context.req.param('index'))];
      if (!attachment) throw new CommandError('The mail has no such attachment.');
      return download(context, attachment.filename ?? 'attachment', attachment.content as ArrayBuffer);
    })
    .get('/file', async (context) => {
      const { connection = '', path = '' } = context.req.query();
      const content = await onRuntime(workspace, (runtime) => localFilesOf(runtime, connection).read(path));
      return download(context, path.split('/').at(-1) ?? '', Readable.toWeb(content) as ReadableStream);
    });
}

function download(
  context: Context,
  name: string,
  body: ReadableStream | ArrayBuffer | Uint8Array<ArrayBuffer>,
): Response {
  const escaped = encodeURIComponent(name.toWellFormed()).replace(
    /['()*]/g,
    (each) => `%${each.charCodeAt(0).toString(16)}`,
  );
  return context.body(body, 200, {
    ...INERT,
    'Content-Type': 'application/octet-stream',
    'Content-Disposition': `attachment; filename*=UTF-8''${escaped}`,
  });
}
