import { once } from 'node:events';
import type { Command } from 'commander';
import { serveExplorer } from '../../web/serve-explorer.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { note, print } from '../output.ts';
import { ledgerOptions } from '../with-ledger.ts';

interface Flags extends LedgerFlags, JsonFlag {
  readonly listen?: string;
}

export function define(command: Command): void {
  withExamples(
    withLedger(command)
      .option('--listen <address>', 'a literal loopback address and a port (default: a free port on 127.0.0.1)')
      .addOption(jsonOption()),
    'vouchlog ui',
    'vouchlog ui --ledger audit.bundle --key team.vkey --listen 127.0.0.1:4100',
  ).action(async (flags: Flags) => {
    const { url, close } = await serveExplorer({ ...ledgerOptions(flags), listen: flags.listen });
    const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    await print(flags.json ? JSON.stringify({ url }) : url);
    note('Open this address in a browser. It holds the token, so keep it to yourself. Ctrl+C stops the explorer.');
    await stopped;
    await close();
  });
}
