import { createHash } from 'node:crypto';
import { hasCode, VouchlogError } from '../../errors.ts';
import { Damage } from '../../ledger/damage.ts';
import { keptSeal } from '../../ledger/kept-seal.ts';
import type { SealedEvent } from '../../ledger/leaf.ts';
import type { LedgerReader } from '../../ledger/ledger-reader.ts';
import type { StoredView } from '../../ledger/stored-view.ts';
import { CONTROL_STREAM, ERASURE_PREFIX, SUITE_PREFIX } from '../../ledger/streams.ts';
import { cover, Frontier, type Hash, type Subtree } from '../../proof/merkle.ts';
import type { SigningKey } from '../../proof/note-key.ts';
import type { Seal } from '../../proof/seal.ts';
import { signNote } from '../../proof/signed-note.ts';
import { BUNDLE_SCHEMA, type BundleHeader, type BundlePart, eventLine, vouchingText } from '../bundle/bundle-format.ts';
import { type Selection, selectionOf } from '../bundle/selection.ts';
import { checkFilter } from '../runs/check-filter.ts';
import { selectsAll } from '../runs/run-filter.ts';
import { type RunSelection, selectRuns } from '../runs/select-runs.ts';

export interface BundleOptions extends RunSelection {
  /** Also include the evidence, prompts and replies that the runs retained. */
  readonly content?: boolean | undefined;
  /** The text of an earlier seal, which a selection must be able to show that it extends. */
  readonly extends?: string | undefined;
}

export interface PlannedBundle {
  readonly seal: Seal;
  readonly selection: Selection;
  readonly events: number;
  /** The file's text. Damage met on the way throws ahead of the last line, without which no bundle opens. */
  readonly chunks: AsyncIterable<string>;
}

const WINDOW = 512;
const line = (value: BundleHeader | BundlePart): string => `${JSON.stringify(value)}\n`;

/** A bundle of the selected runs, or of the whole ledger if nothing is selected. */
export async function bundleOf(ledger: LedgerReader, options: BundleOptions = {}): Promise<PlannedBundle> {
  const view = await ledger.view();
  const selected = { runs: options.runs, filter: await checkFilter(options.filter) };
  const cut = options.extends === undefined ? 0 : keptSeal(options.extends).size;
  const source = selectionOf(ledger);
  const whole = source === 'whole' && !selected.runs?.length && selectsAll(selected.filter);
  // A signature must not be lent to a selection that came with none.
  const signer = source === 'unsigned' ? undefined : signerIfHeld(ledger, view);
  const chosen = whole ? new Uint8Array(view.seal.size).fill(1) : await choose(view, selected, signer);

  async function* body(): AsyncGenerator<string> {
    yield line({ schema: BUNDLE_SCHEMA, scope: whole ? 'ledger' : 'runs', seal: view.seal.note });
    yield* treeLines(view, chosen, cut);
    if (options.content) yield* contentLines(view, selected);
  }
  return {
    seal: view.seal,
    selection: !chosen.includes(0) ? 'whole' : signer ? 'signed' : 'unsigned',
    events: chosen.reduce((sum, bit) => sum + bit, 0),
    chunks: withEnd(body(), signer),
  };
}

function signerIfHeld({ keyring }: LedgerReader, view: StoredView): SigningKey | undefined {
  try {
    return keyring.signerFor(view.control.key);
  } catch (error) {
    if (hasCode(error, 'signing-key-missing')) return undefined;
    throw error;
  }
}

/** For each seq, 1 if the event goes into the bundle. */
async function choose(view: StoredView, selection: RunSelection, signer?: SigningKey): Promise<Uint8Array> {
  const chosen = new Uint8Array(view.seal.size);
  const mark = (events: readonly SealedEvent[]): void => {
    for (const { seq } of events) chosen[seq] = 1;
  };
  const streams = new Set([CONTROL_STREAM]);
  let oldestOpen: { run: string; seq: number } | undefined;
  for await (const { events, receipt } of selectRuns(view, selection)) {
    const { seq } = events.at(-1) as SealedEvent;
    mark(events);
    mark(await view.stream(ERASURE_PREFIX + receipt.run));
    if (receipt.task?.suite) streams.add(SUITE_PREFIX + receipt.task.suite);
    if (!receipt.final && seq < (oldestOpen?.seq ?? Infinity)) oldestOpen = { run: receipt.run, seq };
  }
  if (!chosen.includes(1)) throw new VouchlogError('not-found', 'No run matches, so there is nothing to export.');
  for (const stream of streams) mark(await view.stream(stream));
  if (oldestOpen && !signer && chosen.includes(0, oldestOpen.seq))
    throw new VouchlogError(
      'signing-key-missing',
      `Run ${oldestOpen.run} is not closed, and only the ledger's private key can vouch that no withheld event continues it. Export the whole ledger, export where the key is, or leave that run out.`,
    );
  return chosen;
}

/** The chosen events and the hashes of the subtrees between them, of which none spans the seq `cut`. */
async function* treeLines(view: StoredView, chosen: Uint8Array, cut: number): AsyncGenerator<string> {
  const { size, root } = view.seal;
  const frontier = new Frontier();
  const between = (from: number, to: number): Subtree[] =>
    from < cut && cut < to ? [...cover(from, cut), ...cover(cut, to)] : cover(from, to);

  async function linesOf(parts: readonly (Subtree | SealedEvent)[]): Promise<string> {
    const spans = parts.flatMap((part) =>
      'level' in part ? [[part.start, part.start + 2 ** part.level] as const] : [],
    );
    const hashes = (await view.tree.rootsOf(spans)).values();
    let text = '';
    for (const part of parts) {
      if ('level' in part) {
        const hash = hashes.next().value as Hash;
        frontier.append(hash, part.level);
        text += line({ withheld: { seq: part.start, level: part.level, hash } });
      } else {
        frontier.append(part.leaf);
        text += eventLine(part);
      }
    }
    return text;
  }

  for (let from = chosen.indexOf(1); from >= 0; ) {
    const to = chosen.lastIndexOf(1, from - (from % WINDOW) + WINDOW - 1) + 1;
    const parts: (Subtree | SealedEvent)[] = [];
    let next = frontier.size;
    for await (const events of view.scan({ from, to })) {
      for (const event of events) {
        if (!chosen[event.seq]) continue;
        parts.push(...between(next, event.seq), event);
        next = event.seq + 1;
      }
    }
    yield await linesOf(parts);
    from = chosen.indexOf(1, to);
  }
  yield await linesOf(between(frontier.size, size));
  if (frontier.root !== root) throw new Damage('The events around the selected runs do not match the seal.');
}

async function* contentLines(view: StoredView, selection: RunSelection): AsyncGenerator<string> {
  for await (const { state } of selectRuns(view, selection)) {
    for (const sha256 of new Set(state.retained.map((retained) => retained.sha256))) {
      const bytes = await view.content(state.run, sha256);
      if (bytes) yield line({ content: { run: state.run, sha256, base64: Buffer.from(bytes).toString('base64') } });
    }
  }
}

async function* withEnd(chunks: AsyncIterable<string>, signer?: SigningKey): AsyncGenerator<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) {
    hash.update(chunk);
    yield chunk;
  }
  const sha256 = hash.digest('hex');
  yield line({ end: { sha256, signed: signer ? signNote(vouchingText(sha256), signer) : null } });
}
