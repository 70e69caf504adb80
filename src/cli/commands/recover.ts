import type { Command } from 'commander';
import type { Justification } from '../../ledger/justification.ts';
import { recover } from '../../ledger/recover.ts';
import { withJustification } from '../justification-options.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { note, print, printJson } from '../output.ts';
import { ledgerOptions } from '../with-ledger.ts';

export function define(command: Command): void {
  withExamples(
    withJustification(withLedger(command)).addOption(jsonOption()),
    'vouchlog recover --reason "Restored from the backup of 3 March after a disk failure"',
  ).action(async (flags: LedgerFlags & JsonFlag & Justification) => {
    const recovered = await recover({ ...ledgerOptions(flags), reason: flags.reason, by: flags.by });
    const { setAside, origin, key, cited, revocations } = recovered;
    if (flags.json) await printJson(recovered);
    else {
      await print(`The old ledger is now ${setAside}\nIts successor ${origin} is sealed by ${key}`);
      await print(`Old seals cited: ${cited.length}. Revocations carried over: ${revocations}.`);
    }
    if (!recovered.revocationsComplete)
      note(
        'Some revocations may have been lost with the damaged or missing events. Revoke those authorizations again.',
      );
  });
}
