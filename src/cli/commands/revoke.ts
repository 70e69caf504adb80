import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { VouchlogError } from '../../errors.ts';
import { readInput } from '../../files.ts';
import { type Justification, justified } from '../../ledger/justification.ts';
import { SHA256_HEX } from '../../proof/sha256.ts';
import { withJustification } from '../justification-options.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { inline, note, print, printJson } from '../output.ts';
import { withRecording } from '../with-ledger.ts';

async function idOf(reference: string): Promise<string> {
  if (SHA256_HEX.test(reference.toLowerCase())) return reference.toLowerCase();
  if (/^[0-9a-f]+$/i.test(reference) && !existsSync(reference))
    throw new VouchlogError(
      'invalid-input',
      `${reference} is neither a file nor all 64 digits of an authorization id.`,
    );
  const { parseAuthorization } = await import('../../run/parse-authorization.ts');
  const parsed = parseAuthorization(await readInput(reference, 'authorization'));
  if (parsed.valid) return parsed.id;
  throw new VouchlogError('invalid-input', `Nothing was revoked. ${parsed.refusal.message}`);
}

export function define(command: Command): void {
  withExamples(
    withJustification(withLedger(command).argument('<auth>', 'the authorization: its file, or its id')).addOption(
      jsonOption(),
    ),
    'vouchlog revoke auth.json --reason "The model is withdrawn" --by release-engineering',
  ).action(async (reference: string, flags: LedgerFlags & JsonFlag & Justification) => {
    const why = justified(flags);
    const id = await idOf(reference);
    await withRecording(flags, async (ledger) => {
      const revocation = await ledger.revoke(id, why);
      const { time, by, seq, reason } = revocation;
      await (flags.json
        ? printJson(revocation)
        : print(`${id} is revoked since ${time} (event ${seq}), by ${inline(by)}: ${inline(reason)}`));
      // A wrong folder or a mistyped id would otherwise look like success.
      if ((await ledger.runRows({ where: { authorization_id: [id] }, limit: 1 })).length === 0)
        note(`No run in ${ledger.location} has used this authorization. A revocation holds in its own ledger only.`);
    });
  });
}
