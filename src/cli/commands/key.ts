import { type Command, Option } from 'commander';
import { hasCode, VouchlogError } from '../../errors.ts';
import { readKeyFile, signingKeyFrom } from '../../ledger/key-text.ts';
import { Keyring } from '../../ledger/keyring.ts';
import { generateSigningKey, pemOf, type VerifierKey } from '../../proof/note-key.ts';
import { type JsonFlag, jsonOption, type LedgerFlags, withExamples, withLedger } from '../options.ts';
import { note, print, printJson } from '../output.ts';
import { withReading, withRecording } from '../with-ledger.ts';

/** The ledger's keys, oldest first; where there is no ledger yet, the key that would seal a new one. */
async function keysOf(flags: LedgerFlags): Promise<readonly VerifierKey[]> {
  try {
    return (await withReading(flags, (ledger) => ledger.view())).control.keys;
  } catch (error) {
    const absent = hasCode(error, 'ledger-unavailable') && (error.cause as NodeJS.ErrnoException)?.code === 'ENOENT';
    if (!absent) throw error;
    const [own] = new Keyring().signers();
    if (!own) throw new VouchlogError(error.code, `${error.message} For a key pair, run "vouchlog key generate".`);
    note('There is no ledger here. This is the key that would seal a new one.');
    return [own.verifier];
  }
}

async function show(flags: LedgerFlags & JsonFlag & { pem?: boolean }): Promise<void> {
  const keys = await keysOf(flags);
  const key = keys.at(-1) as VerifierKey;
  if (flags.json)
    await printJson({ key: key.text, pem: pemOf(key), retired: keys.slice(0, -1).map(({ text }) => text) });
  else await print(flags.pem ? pemOf(key).trimEnd() : key.text);
}

async function generate(flags: JsonFlag & { name?: string }): Promise<void> {
  const { secret, verifier } = generateSigningKey(flags.name);
  if (flags.json) await printJson({ signingKey: secret, key: verifier.text });
  else await print(`VOUCHLOG_SIGNING_KEY=${secret}\nVOUCHLOG_TRUSTED_KEY=${verifier.text}`);
  note('Nothing was saved. Keep the signing key as a secret; the other key is public.');
}

/** Takes the bare key, or the whole output of `key generate` in either form. */
function signingKeyIn(path: string): string {
  const text = readKeyFile(path);
  return signingKeyFrom(/PRIVATE\+KEY\+[^\s"]+/.exec(text)?.[0] ?? text, path).secret;
}

async function rotate(flags: LedgerFlags & JsonFlag & { to?: string }): Promise<void> {
  const next = flags.to === undefined ? undefined : signingKeyIn(flags.to);
  const rotated = await withRecording(flags, (ledger) => ledger.rotateKey(next), { create: false });
  await (flags.json ? printJson(rotated) : print(rotated.key));
  note(`Event ${rotated.seq} retires ${rotated.retired}, which still verifies the whole ledger.`);
  note(
    `Every writer now needs the new private key${next ? '' : `, the newest file under "keys" in ${new Keyring().home}`}.`,
  );
}

export function define(command: Command): void {
  const allFlags =
    <Flags>(action: (flags: Flags) => Promise<void>) =>
    (_: unknown, called: Command): Promise<void> =>
      action(called.optsWithGlobals() as Flags);
  withExamples(
    withLedger(command)
      .addOption(new Option('--pem', 'print it in the form that cosign and openssl read'))
      .addOption(jsonOption()),
    'vouchlog key > team.vkey',
    'vouchlog key --pem > team.pem',
  ).action(show);
  withExamples(
    command
      .command('generate')
      .description('Print a new key pair, for the secrets of a CI system')
      .option('--name <name>', 'the name that its signatures carry')
      .addOption(jsonOption()),
    'vouchlog key generate --name release-engineering',
  ).action(allFlags(generate));
  withExamples(
    withLedger(command.command('rotate').description('Hand the ledger over to a new key, signed by both'))
      .option('--to <file>', 'a private key from "key generate" (default: make one)')
      .addOption(jsonOption()),
    'vouchlog key rotate',
    'vouchlog key generate > next.env && vouchlog key rotate --to next.env',
  ).action(allFlags(rotate));
}
