import type { MiddlewareHandler } from 'hono';
import { NONCE, secureHeaders } from 'hono/secure-headers';

/**
 * Allows only same-origin requests. The listener has already refused a foreign `Host`. A page of another site or port
 * cannot hide its `Origin` on a POST, and cannot send JSON without a CORS preflight.
 */
export const ownPagesOnly: MiddlewareHandler = async (context, next) => {
  const { origin, host, 'sec-fetch-site': site = 'none', 'content-type': type } = context.req.header();
  const isLink = context.req.method === 'GET' && context.req.header('sec-fetch-dest') === 'document';
  const isForeign = (origin !== undefined && origin !== `http://${host}`) || !['same-origin', 'none'].includes(site);
  if (isForeign && !(isLink && !context.req.path.startsWith('/console/api/'))) {
    return context.json({ error: 'The console answers only its own pages.' }, 403);
  }
  if (context.req.method === 'POST' && type !== 'application/json') {
    return context.json({ error: 'The console takes only application/json.' }, 415);
  }
  return next();
};

/** The nonce is for the style sheets that the code editor makes. */
export const strictHeaders: MiddlewareHandler = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'", NONCE],
    imgSrc: ["'self'", 'data:'],
    fontSrc: ["'self'"],
    connectSrc: ["'self'"],
    // Only a mail is framed, and a link in it cannot lead its frame anywhere else.
    frameSrc: [(context) => `http://${context.req.header('host')}/console/api/content/mail/`],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
});
