import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import { singlePage } from '../single-page.ts';
import { actionFrom } from './action-from.ts';
import type { TaskHandle } from './handle.ts';

const MAX_CLICK_BYTES = 64 * 1024;

/** The page, and the two calls of the handle as JSON. */
export function pageApp({ observe, click }: TaskHandle): Hono {
  return new Hono()
    .use(secureHeaders({ xFrameOptions: 'DENY', referrerPolicy: 'same-origin' }), (context, next) => {
      context.header('cache-control', 'no-store');
      return next();
    })
    .get('/', async (context) => context.html(await singlePage('task', await observe(), 'self')))
    .get('/observe', async (context) => context.json(await observe()))
    .post(
      '/click',
      bodyLimit({ maxSize: MAX_CLICK_BYTES, onError: async (context) => context.json(await click(undefined), 413) }),
      async (context) => context.json(await click(actionFrom(await context.req.text()))),
    );
}
