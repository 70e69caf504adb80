import type { Ledger } from '../ledger/ledger.ts';
import type { Daemon } from '../ollama/daemon.ts';
import type { Approvals } from './approvals.ts';

/** What one call is served with. A reload does not change it under the call. */
export interface Context {
  readonly ledger: Ledger;
  readonly daemon: Daemon;
  readonly approvals: Approvals;
  readonly labels: Readonly<Record<string, string>>;
  readonly notify: (message: string) => void;
}
