import { type Context, Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import { hasCode, messageOf, VouchlogError } from '../errors.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import type { LedgerOptions } from '../ledger/open-store.ts';
import { singlePage } from '../single-page.ts';
import { inWorker } from './in-worker.ts';
import { peekAtRun } from './peek-at-run.ts';
import { RunList } from './run-list.ts';
import { queryFrom } from './run-query.ts';
import { runView } from './run-view.ts';
import type { ShownLedger } from './shown-ledger.ts';
import type { Answer, Opening, RunView } from './views.ts';
import type { Watch } from './watch.ts';

/** The page and its questions, all under `/TOKEN/`. The token is no cookie, since every port of a host shares those. */
export function explorerApp(token: string, options: LedgerOptions, shown: ShownLedger, watch: Watch): Hono {
  const list = new RunList(() => watch.refresh());
  const answer =
    (ask: (context: Context) => unknown) =>
    async (context: Context): Promise<Response> => {
      try {
        return context.json({ value: await ask(context) } as object);
      } catch (error) {
        if (hasCode(error, 'integrity-broken') || hasCode(error, 'untrusted-key')) watch.raise(error);
        return context.json({ error: messageOf(error) } satisfies Answer<never>);
      }
    };

  return new Hono()
    .use(secureHeaders({ xFrameOptions: 'DENY' }), async (context, next) => {
      context.header('cache-control', 'no-store');
      if (await timingSafeEqual(token, context.req.path.split('/')[1] ?? '')) return next();
      return context.text('This address lacks the token. Open the one that "vouchlog ui" printed.', 403);
    })
    .get('/:token', (context) => context.redirect(`/${token}/`))
    .get('/:token/', async (context) => {
      const opening: Opening = { location: shown.location, verification: watch.verification() };
      return context.html(await singlePage('explorer', opening, 'self'));
    })
    .get(
      '/:token/verification',
      answer(() => watch.verification()),
    )
    .get(
      '/:token/overview',
      answer(() => watch.overview),
    )
    .get(
      '/:token/runs',
      answer(({ req }) =>
        shown.read((ledger) => list.page(ledger, queryFrom(req.query()), watch.verification().state === 'verified')),
      ),
    )
    .get(
      '/:token/run',
      answer(({ req }) => shown.read((ledger) => findRun(ledger, req.query('reference') ?? ''))),
    )
    .get(
      '/:token/csv',
      answer(({ req }) => inWorker({ options, job: 'csv', input: queryFrom(req.query()) }, req.raw.signal)),
    )
    .get(
      '/:token/bundle',
      answer(({ req }) => inWorker({ options, job: 'bundle', input: req.query('run') ?? '' }, req.raw.signal)),
    );
}

async function findRun(ledger: LedgerReader, reference: string): Promise<RunView> {
  const which = reference === 'latest' ? { limit: 1 } : { runPrefix: reference.toUpperCase(), limit: 2 };
  const [row, another] = await ledger.runRows(which);
  if (another) throw new VouchlogError('invalid-input', `${reference} starts several run ids. Give more of it.`);
  const view = await ledger.view();
  const run = await peekAtRun(view, row?.run ?? reference.toUpperCase());
  if (!run) throw new VouchlogError('not-found', `No run ${reference} was found.`);
  return runView(view, run, true);
}
