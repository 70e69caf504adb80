import { VouchlogError } from '../../errors.ts';
import type { LedgerReader } from '../../ledger/ledger-reader.ts';
import { type Selection, selectionOf } from '../bundle/selection.ts';
import { checkFilter } from '../runs/check-filter.ts';
import { selectsAll } from '../runs/run-filter.ts';
import { selectRuns } from '../runs/select-runs.ts';
import { attest, PREDICATE_TYPE } from './attest.ts';
import { type BundleOptions, bundleOf } from './bundle-of.ts';
import { requireApart, writeStream } from './write-stream.ts';

export const exportFormats = ['bundle', 'leaves', 'attestation'] as const;

export interface ExportOptions extends BundleOptions {
  readonly format: (typeof exportFormats)[number];
  readonly out: string;
}

export type Exported = { readonly out: string /** The seal that it was written under. */; readonly seal: string } & (
  | { readonly format: 'bundle'; readonly events: number; readonly selection: Selection }
  | { readonly format: 'leaves'; readonly events: number }
  | { readonly format: 'attestation'; readonly runs: number; readonly predicateType: string }
);

const invalid = (message: string): VouchlogError => new VouchlogError('invalid-input', message);

/** Writes only what it has authenticated, in flat memory. The file appears whole or not at all. */
export async function exportLedger(ledger: LedgerReader, options: ExportOptions): Promise<Exported> {
  const { format, out } = options;
  requireApart(ledger, out);
  if (format !== 'bundle' && (options.content || options.extends !== undefined))
    throw invalid('--content and --extends apply only to a bundle.');
  if (format === 'leaves') return exportLeaves(ledger, options);
  if (format === 'attestation') return exportAttestations(ledger, options);
  const { chunks, seal, events, selection } = await bundleOf(ledger, options);
  await writeStream(out, chunks);
  return { format, out, events, selection, seal: seal.note };
}

async function exportLeaves(ledger: LedgerReader, { out, runs, filter }: ExportOptions): Promise<Exported> {
  if (runs?.length || !selectsAll(await checkFilter(filter)))
    throw invalid('Only all the leaves give the sealed root. For chosen runs, use --format bundle.');
  if (selectionOf(ledger) !== 'whole') throw invalid('This bundle is a selection, so it does not hold all the leaves.');
  const view = await ledger.view();
  async function* lines(): AsyncGenerator<string> {
    for await (const events of view.scan()) yield events.map(({ body }) => `${body}\n`).join('');
  }
  await writeStream(out, lines());
  return { format: 'leaves', out, events: view.seal.size, seal: view.seal.note };
}

async function exportAttestations(ledger: LedgerReader, options: ExportOptions): Promise<Exported> {
  const view = await ledger.view();
  const key = ledger.keyring.signerFor(view.control.key);
  let runs = 0;
  async function* lines(): AsyncGenerator<string> {
    for await (const { receipt } of selectRuns(view, options)) {
      runs++;
      yield `${JSON.stringify(attest(receipt, key))}\n`;
    }
    if (runs === 0) throw new VouchlogError('not-found', 'No run matches, so there is nothing to attest.');
  }
  await writeStream(options.out, lines());
  return { format: 'attestation', out: options.out, runs, predicateType: PREDICATE_TYPE, seal: view.seal.note };
}
