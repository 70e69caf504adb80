import type { BundleVerification } from '../audit/bundle-check.ts';
import { messageOf } from '../errors.ts';
import { Damage } from '../ledger/damage.ts';
import { keptSeal } from '../ledger/kept-seal.ts';
import type { Verdict } from './views.ts';

export function verdictOf({ ok, problems, seal, key, bundle }: BundleVerification): Verdict {
  // Nobody gave the explorer a seal: it keeps the one from its own last check.
  const messages = problems.map(({ message }) => message.replace('the given seal', 'the seal verified earlier'));
  if (!ok || !seal || !key) return failure(messages);
  const { origin, size, root } = keptSeal(seal);
  const checked = {
    origin,
    size,
    root,
    key,
    note: seal,
    caveat: bundle?.caveat ?? null,
    unsigned: bundle?.selection === 'unsigned',
  };
  return { state: 'verified', problems: [], seal: checked, checkedAt: new Date().toISOString() };
}

/** A check that could not be finished counts as failed: nothing is proven by it. */
export function verdictOnError(error: unknown): Verdict {
  return failure([error instanceof Damage ? error.finding : messageOf(error)]);
}

function failure(problems: readonly string[]): Verdict {
  return { state: 'failed', problems, seal: null, checkedAt: new Date().toISOString() };
}
