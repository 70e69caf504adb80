import type { KeyObject } from 'node:crypto';
import { closeSync, fsyncSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, VouchlogError } from '../errors.ts';
import { generateSigningKey, type SigningKey, type VerifierKey } from '../proof/note-key.ts';
import { createFile, filesIn, homeOf } from './home.ts';
import { keyInFile, namedKey, readKeyFile, signingKeyFrom } from './key-text.ts';
import type { LedgerOptions } from './open-store.ts';

/** Whose seals count, and which keys can sign. */
export class Keyring {
  readonly home: string;
  readonly #named: KeyObject | undefined;
  readonly #secret: string | undefined;

  constructor(options: LedgerOptions = {}) {
    const named = options.key ?? process.env.VOUCHLOG_TRUSTED_KEY;
    this.home = homeOf(options.home);
    this.#named = named === undefined ? undefined : namedKey(named.trim());
    this.#secret = options.signingKey ?? process.env.VOUCHLOG_SIGNING_KEY;
  }

  /** The key given by VOUCHLOG_SIGNING_KEY. */
  givenSigner(): SigningKey | undefined {
    return this.#secret === undefined ? undefined : signingKeyFrom(this.#secret, 'VOUCHLOG_SIGNING_KEY');
  }

  /** The given key, then those of the home, newest first. */
  *signers(): Generator<SigningKey> {
    const given = this.givenSigner();
    if (given) yield given;
    for (const number of this.#keyNumbers()) {
      const path = join(this.home, 'keys', `${number}.key`);
      yield signingKeyFrom(readKeyFile(path), path);
    }
  }

  #keyNumbers(): number[] {
    return filesIn(join(this.home, 'keys'), /^[1-9]\d*\.key$/)
      .map((name) => Number.parseInt(name, 10))
      .sort((a, b) => b - a);
  }

  signerFor(key: VerifierKey): SigningKey {
    for (const signer of this.signers()) if (signer.verifier.text === key.text) return signer;
    throw new VouchlogError(
      'signing-key-missing',
      `This ledger is sealed with the key ${key.text}, whose private half is neither in VOUCHLOG_SIGNING_KEY nor in ${this.home}. Supply it, or run "vouchlog recover" if it is lost.`,
    );
  }

  /** The key for a new ledger. Processes that make the first one at the same time all end up with the same. */
  defaultSigner(): SigningKey {
    const [newest] = this.signers();
    if (newest) return newest;
    const key = generateSigningKey();
    return this.#save(key, 1) ? key : this.defaultSigner();
  }

  /** Keeps a key in the home, where it becomes the one for new ledgers. */
  add(key: SigningKey): void {
    if (!this.#save(key, (this.#keyNumbers()[0] ?? 0) + 1)) this.add(key);
  }

  #save({ secret, verifier }: SigningKey, number: number): boolean {
    try {
      if (!createFile(join(this.home, 'keys', `${number}.key`), `${secret}\n`)) return false;
      syncFolder(join(this.home, 'keys'));
      // Kept apart, so that a ledger can still be verified after its private key is lost.
      createFile(join(this.home, 'trusted', `${verifier.id}.vkey`), `${verifier.text}\n`);
      return true;
    } catch (cause) {
      const advice = 'Set VOUCHLOG_HOME to a writable folder, or VOUCHLOG_SIGNING_KEY to a key.';
      throw new VouchlogError('signing-key-missing', `Cannot save a key: ${messageOf(cause)}. ${advice}`, { cause });
    }
  }

  *#trusted(): Generator<KeyObject> {
    if (this.#named) return yield this.#named;
    const given = this.givenSigner();
    if (given) yield given.verifier.publicKey;
    const folder = join(this.home, 'trusted');
    for (const name of filesIn(folder, /\.(?:vkey|pem)$/)) yield keyInFile(join(folder, name));
    for (const { verifier } of this.signers()) yield verifier.publicKey;
  }

  /** `keys` is a ledger's checked succession, oldest first. Trust in any of them carries over to the last. */
  requireTrust(keys: readonly VerifierKey[]): void {
    for (const trusted of this.#trusted()) if (keys.some(({ publicKey }) => publicKey.equals(trusted))) return;
    const { text } = keys.at(-1) as VerifierKey;
    const standing = this.#named ? 'is not the key that you named as trusted' : 'is not one of your keys';
    throw new VouchlogError(
      'untrusted-key',
      `The seal is signed by ${text}, which ${standing}. Anyone can sign with a key of their own, so ask the ledger's owner for the output of "vouchlog key", and pass that as --key.`,
    );
  }
}

/** A ledger sealed with a key whose name never reached the disk could not be extended after a power cut. */
function syncFolder(folder: string): void {
  if (process.platform === 'win32') return;
  const descriptor = openSync(folder, 'r');
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
