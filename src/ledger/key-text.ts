import { createPublicKey, type KeyObject } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import { messageOf, VouchlogError } from '../errors.ts';
import { parseSigningKey, parseVerifierKey, type SigningKey } from '../proof/note-key.ts';
import { decodeText } from '../proof/parse-json.ts';

const MAX_KEY_FILE_BYTES = 64 * 1024;

/** A slip may name a huge file, or a pipe that never ends. */
function readBounded(path: string): Buffer {
  const bytes = Buffer.alloc(MAX_KEY_FILE_BYTES + 1);
  const file = openSync(path, 'r');
  try {
    for (let length = 0; length < bytes.length; ) {
      const read = readSync(file, bytes, { offset: length });
      if (read === 0) return bytes.subarray(0, length);
      length += read;
    }
  } finally {
    closeSync(file);
  }
  throw new Error(`it is over the limit of ${MAX_KEY_FILE_BYTES} bytes`);
}

export function readKeyFile(path: string): string {
  try {
    return decodeText(readBounded(path)).trim();
  } catch (cause) {
    throw new VouchlogError('unreadable-file', `Cannot read the key file ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** `source` names where the text came from. The text itself is never quoted. */
export function signingKeyFrom(text: string, source: string): SigningKey {
  const key = parseSigningKey(text.trim());
  if (key) return key;
  const found = text.trim() === '' ? 'is empty' : 'does not hold a private key';
  throw new VouchlogError('invalid-input', `${source} ${found}. Expected PRIVATE+KEY+…, from "vouchlog key generate".`);
}

/** A public key as text, or the path of a file that holds one. */
export function namedKey(text: string): KeyObject {
  const isKey = text === '' || /^PRIVATE\+KEY|^-----|\+[0-9a-f]{8}\+/.test(text);
  return isKey ? publicKeyFrom(text, 'The trusted key (--key or VOUCHLOG_TRUSTED_KEY)') : keyInFile(text);
}

export function keyInFile(path: string): KeyObject {
  return publicKeyFrom(readKeyFile(path), path);
}

function publicKeyFrom(text: string, source: string): KeyObject {
  const found = text === '' ? 'is empty' : text.includes('PRIVATE') ? 'is a private key' : 'is not a whole public key';
  const refusal = (): VouchlogError =>
    new VouchlogError('invalid-input', `${source} ${found}. Expected the output of "vouchlog key".`);
  try {
    const key = text.startsWith('-----BEGIN PUBLIC KEY') ? createPublicKey(text) : parseVerifierKey(text)?.publicKey;
    if (key) return key;
  } catch {
    throw refusal();
  }
  throw refusal();
}
