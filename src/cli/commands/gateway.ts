import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { messageOf } from '../../errors.ts';
import { readInput } from '../../files.ts';
import { checkGatewayOptions, type Gateway, startGateway } from '../../gateway/start-gateway.ts';
import {
  endpointOption,
  type JsonFlag,
  jsonOption,
  type LabelFlag,
  type LedgerFlags,
  labelOption,
  wholeNumber,
  withExamples,
  withLedger,
} from '../options.ts';
import { inline, note, print } from '../output.ts';
import { withRecording } from '../with-ledger.ts';

interface Flags extends LedgerFlags, LabelFlag, JsonFlag {
  readonly auth: readonly string[];
  readonly listen: string;
  readonly endpoint: string;
  readonly maxCalls?: number;
}

export function define(command: Command): void {
  withLedger(command)
    .requiredOption('--auth <file...>', 'an authorization, one per model; read again on SIGHUP')
    .option('--listen <address>', 'a literal loopback address and a port', '127.0.0.1:11435')
    .addOption(endpointOption())
    .addOption(labelOption('tag every run; may be repeated'))
    .option('--max-calls <n>', 'calls served at once (default: 512)', wholeNumber)
    .addOption(jsonOption());
  withExamples(
    command,
    'vouchlog gateway --auth chat.json --listen 127.0.0.1:11435',
    'vouchlog gateway --auth chat.json --auth embed.json --label app=support',
  ).action(serve);
}

async function serve(flags: Flags): Promise<void> {
  const { auth, listen, endpoint, label: labels, maxCalls } = flags;
  const onNotice = (message: string): void => note(inline(message));
  const options = { authorizations: await readAuthorizations(auth), listen, endpoint, labels, maxCalls, onNotice };
  checkGatewayOptions(options);
  await withRecording(flags, async (ledger) => {
    const gateway = await startGateway(ledger, options);
    optimiseEarly();
    process.on('SIGHUP', () => reload(gateway, auth));
    const stopped = drainOnSignal(gateway);
    const { url } = gateway;
    const models = gateway.models();
    await print(
      flags.json
        ? JSON.stringify({ url, models })
        : `Serving ${models.join(', ')} at ${url} (for OpenAI clients: ${url}/v1)`,
    );
    await stopped;
  });
}

/** Node 20 optimises code that runs once a call only after thousands of calls. Later versions do not know this flag. */
function optimiseEarly(): void {
  if (process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=1000');
}

async function readAuthorizations(paths: readonly string[]): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  for (const path of paths) files.set(path, await readInput(path, 'authorization'));
  return files;
}

async function reload(gateway: Gateway, paths: readonly string[]): Promise<void> {
  try {
    gateway.reload(await readAuthorizations(paths));
    note(`Reloaded. Serving ${gateway.models().join(', ')}.`);
  } catch (error) {
    note(`Not reloaded, so the earlier approvals still hold ("vouchlog revoke" ends one). ${inline(messageOf(error))}`);
  }
}

function drainOnSignal(gateway: Gateway): Promise<void> {
  return new Promise((resolve) => {
    let draining = false;
    const stop = (): void => {
      if (draining) gateway.disconnect();
      else note('Stopping once the calls under way are done. Signal again to cut them off.');
      draining = true;
      resolve(gateway.close());
    };
    process.on('SIGTERM', stop).on('SIGINT', stop);
  });
}
