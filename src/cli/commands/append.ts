import type { Command } from 'commander';
import { VouchlogError } from '../../errors.ts';
import { appendRequest } from '../../ledger/append-request.ts';
import { parseEvents } from '../../ledger/parse-events.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, wholeNumber, withExamples, withLedger } from '../options.ts';
import { inline, note, print, printJson } from '../output.ts';
import { withRecording } from '../with-ledger.ts';

interface Flags extends LedgerFlags, JsonFlag {
  readonly stream: string;
  readonly expectVersion?: number;
  readonly idempotencyKey?: string;
}

/** All or none means one transaction, which is held in memory. */
const MAX_INPUT_MIB = 64;

async function readStandardInput(): Promise<Buffer> {
  if (process.stdin.isTTY) note('Reading one {"type","data"} object a line, until the end of input.');
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_INPUT_MIB * 1024 * 1024)
      throw new VouchlogError(
        'invalid-input',
        `Nothing was appended: the input is over ${MAX_INPUT_MIB} MiB. Append it in parts.`,
      );
  }
  return Buffer.concat(chunks);
}

export function define(command: Command): void {
  withExamples(
    withLedger(command)
      .requiredOption('--stream <name>', 'the stream to append to')
      .option(
        '--expect-version <n>',
        'fail with exit 1 unless the stream is at this version; 0 for a new one',
        wholeNumber,
      )
      .option('--idempotency-key <key>', 'add nothing if the same events were appended under this key before')
      .addOption(jsonOption()),
    `echo '{"type":"deploy.approved","data":{"by":"ops"}}' | vouchlog append --stream deploy/42`,
    'vouchlog append --stream deploy/42 --expect-version 1 --idempotency-key "$CI_JOB_ID" < events.ndjson',
  ).action(async (flags: Flags) => {
    const { stream, expectVersion: expectedVersion, idempotencyKey } = flags;
    const events = parseEvents(await readStandardInput());
    // Bad input must not leave a new ledger behind.
    appendRequest(stream, events, { expectedVersion, idempotencyKey });
    const appended = await withRecording(flags, (ledger) =>
      ledger.append(stream, events, { expectedVersion, idempotencyKey }),
    );
    if (flags.json) await printJson({ stream, count: events.length, ...appended });
    else {
      const done = appended.repeated ? 'Already appended' : 'Appended';
      await print(
        `${done} ${events.length} to ${inline(stream)}, up to version ${appended.version} (seq ${appended.seq}).`,
      );
    }
  });
}
