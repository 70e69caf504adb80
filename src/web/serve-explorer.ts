import { randomBytes } from 'node:crypto';
import type { LedgerOptions } from '../ledger/open-store.ts';
import { serveFetch } from '../loopback-server.ts';
import { openShownLedger } from './shown-ledger.ts';
import { Watch } from './watch.ts';

export interface ExplorerOptions extends LedgerOptions {
  /** Default: a free port on 127.0.0.1. */
  readonly listen?: string;
}

export interface Explorer {
  /** Holds the token, so whoever has it can read the ledger from this machine. */
  readonly url: string;
  close(): Promise<void>;
}

/** Serves the explorer on loopback. It takes a ledger's location, since its threads each open their own connection. */
export async function serveExplorer({ listen = '127.0.0.1:0', ...options }: ExplorerOptions = {}): Promise<Explorer> {
  const { explorerApp } = await import('./explorer-app.ts');
  const shown = await openShownLedger(options);
  const closing = new AbortController();
  const watch = new Watch(options, closing.signal);
  const token = randomBytes(16).toString('hex');
  const server = await serveFetch(listen, explorerApp(token, options, shown, watch).fetch).catch(async (error) => {
    await shown.close();
    throw error;
  });
  const watching = watch.run(shown.fingerprint);
  return {
    url: `${server.url}/${token}/`,
    async close() {
      closing.abort();
      await Promise.all([server.close(), watching]);
      await shown.close();
    },
  };
}
