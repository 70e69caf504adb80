import type { Command } from 'commander';
import { readEvents } from '../../audit/read-events.ts';
import type { SealedEvent } from '../../ledger/leaf.ts';
import { type ListFlags, printList, type Row, withListFormat } from '../list.ts';
import { type LedgerFlags, repeated, wholeNumber, withExamples, withLedger } from '../options.ts';
import { withReading } from '../with-ledger.ts';

interface Flags extends LedgerFlags, ListFlags {
  readonly type?: string[];
  readonly stream?: string;
  readonly from?: number;
  readonly follow?: boolean;
}

const LAYOUT = {
  columns: ['seq', 'id', 'time', 'stream', 'version', 'type', 'idempotencyKey', 'data'],
  brief: ['seq', 'time', 'stream', 'type', 'data'],
};

/** A signal ends the list in good order, so that even `--json` closes its array. */
function untilSignalled(): AbortSignal {
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => stop.abort());
  return stop.signal;
}

async function* rowsOf(batches: AsyncIterable<readonly SealedEvent[]>): AsyncGenerator<Row[]> {
  for await (const events of batches)
    yield events.map(({ seq, id, time, stream, version, type, idempotencyKey, data }) => {
      return { seq, id, time, stream, version, type, idempotencyKey, data };
    });
}

export function define(command: Command): void {
  withExamples(
    withListFormat(withLedger(command))
      .argument('[run]', 'a run id, the start of one, or "latest" (default: every event)')
      .option('--type <type>', 'only this type, with or without its @version; may be repeated', repeated)
      .option('--stream <name>', 'only this stream')
      .option('--from <seq>', 'start at this event', wholeNumber)
      .option('--follow', 'go on with new events until interrupted, or until the run closes'),
    'vouchlog events latest',
    'vouchlog events --type run.refused --format csv',
    'vouchlog events --follow --format jsonl',
  ).action((run: string | undefined, flags: Flags) =>
    withReading(flags, (ledger) => {
      const { type: types, stream, from } = flags;
      const follow = flags.follow ? untilSignalled() : undefined;
      return printList(rowsOf(readEvents(ledger, { run, stream, types, from, follow })), flags, LAYOUT);
    }),
  );
}
