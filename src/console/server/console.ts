import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { CommandError } from '#model/command.ts';
import { own } from '#model/names.ts';
import { redactSealed } from '#model/secret-fields.ts';
import { API } from './api.ts';
import { userContent } from './content.ts';
import { streamChanges } from './events.ts';
import { ownPagesOnly, strictHeaders } from './guard.ts';
import { asset, page } from './page.ts';
import type { ApiCall, Workspace } from './workspace.ts';

/** Enough for the largest file that the compiler reads, as JSON. */
const BODY_MEGABYTES = 16;

/** Answers `/` and all that is under `/console`. */
export function createConsole(workspace: Workspace): RequestListener {
  const limit = bodyLimit({
    maxSize: BODY_MEGABYTES * 2 ** 20,
    onError: (context) => context.json({ error: `This is larger than ${BODY_MEGABYTES} MB.` }, 413),
  });
  const app = new Hono()
    .route('/console/api/content', userContent(workspace))
    .use(strictHeaders, ownPagesOnly, (context, next) => {
      context.header('Cache-Control', 'no-store');
      return next();
    })
    .get('/console/assets/:name', (context) => asset(context, context.req.param('name')))
    .get('/console/api/changes', (context) => streamChanges(context, workspace.changes))
    .post('/console/api/:name', limit, async (context) => {
      const call = own<ApiCall>(API, context.req.param('name'));
      if (!call) return context.json({ error: 'There is no such call. Reload the page.' }, 404);
      const input = call.input.safeParse(await context.req.json().catch(() => undefined));
      if (!input.success) return context.json({ error: z.prettifyError(input.error) }, 400);
      const json = JSON.stringify({ result: await call.answer(input.data, workspace) });
      return context.body(redactSealed(json), 200, { 'Content-Type': 'application/json' });
    })
    .get('*', page)
    .onError((error, context) => {
      if (!(error instanceof CommandError)) console.error(error);
      return context.json({ error: error.message }, error instanceof CommandError ? 422 : 500);
    });
  // Handlers that run in this process must see the same global Request and Response as on AWS.
  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}
