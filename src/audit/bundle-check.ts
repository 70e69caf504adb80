import { hasCode } from '../errors.ts';
import { Damage } from '../ledger/damage.ts';
import { keptSeal } from '../ledger/kept-seal.ts';
import type { LedgerReader } from '../ledger/ledger-reader.ts';
import type { LedgerOptions } from '../ledger/open-store.ts';
import { divergence, type StoredView } from '../ledger/stored-view.ts';
import { CONTROL_STREAM } from '../ledger/streams.ts';
import type { Seal } from '../proof/seal.ts';
import { IllegalHistory } from '../run/fold.ts';
import { type Bundle, openBundle } from './bundle/bundle.ts';
import { caveats, type Selection } from './bundle/selection.ts';
import { isBundle } from './open-reader.ts';
import { faultInKeptSeal } from './verify/check-seals.ts';
import type { Problem } from './verify/problem.ts';
import { type Verification, type VerifyOptions, verifyLedger } from './verify/verify-ledger.ts';

export interface BundleVerification extends Verification {
  readonly source?: 'bundle';
  /** Only for a bundle that is `ok`. `caveat` says in words what its selection does not prove. */
  readonly bundle?: { readonly selection: Selection; readonly events: number; readonly caveat: string };
}

export interface BundleVerifyOptions extends LedgerOptions, VerifyOptions {
  /** Accept a selection that nobody signed, such as one that you exported with only the public key. */
  readonly allowUnsigned?: boolean | undefined;
}

// Anyone can turn a whole or signed bundle into such a one, so only the verifier can say that it is what they expect.
const UNSIGNED: Problem = {
  code: 'selection-unsigned',
  message:
    'The bundle withholds events and is not signed, so whole runs may have been taken out of it. Ask for a whole or signed bundle. If you know that it was exported without the private key, give --allow-unsigned.',
};

/** Checks and replays a bundle with only the public key. Damage is a result; `size` is 0 if the bundle does not open. */
export async function verifyBundle(path: string, options: BundleVerifyOptions = {}): Promise<BundleVerification> {
  let bundle: Bundle;
  try {
    bundle = await openBundle(path, options);
  } catch (error) {
    return { ok: false, source: 'bundle', size: 0, problems: [problemOf(error)] };
  }
  const result = await verifyReader(bundle, options).finally(() => bundle.close());
  if (result.bundle?.selection !== 'unsigned' || options.allowUnsigned) return result;
  return { ok: false, source: 'bundle', size: result.size, problems: [UNSIGNED] };
}

/** Verifies what `openReader` opened, whichever it is. Any selection is `ok`: the caller must show its caveat. */
export async function verifyReader(reader: LedgerReader, options: VerifyOptions = {}): Promise<BundleVerification> {
  if (!isBundle(reader)) return verifyLedger(reader, options);
  const view = await reader.view();
  const { size, note } = view.seal;
  const message = options.extends === undefined ? undefined : await whyNotExtended(view, keptSeal(options.extends));
  if (message) return { ok: false, source: 'bundle', size, problems: [{ code: 'not-extended', message }] };
  const { selection, events, runs } = reader.summary;
  const bundle = { selection, events, caveat: caveats[selection] };
  return { ok: true, source: 'bundle', size, problems: [], runs, seal: note, key: view.control.key.text, bundle };
}

function problemOf(error: unknown): Problem {
  if (error instanceof Damage) return { code: 'storage-damaged', message: error.finding };
  if (error instanceof IllegalHistory)
    return { code: 'illegal-history', message: error.message, seq: error.seq, run: error.run };
  if (hasCode(error, 'untrusted-key')) return { code: 'untrusted-key', message: error.message };
  throw error;
}

async function whyNotExtended(view: StoredView, kept: Seal): Promise<string | undefined> {
  const foreign = faultInKeptSeal(view.seal, kept, view.control, (await view.stream(CONTROL_STREAM))[0]);
  if (foreign) return foreign;
  try {
    return (await view.tree.consistencyProof(kept)) ? undefined : divergence(view.seal, kept, 'the given seal');
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    return 'The bundle withholds the hashes that would show whether it extends the given seal. Ask for one written by "vouchlog export --extends SEALFILE".';
  }
}
