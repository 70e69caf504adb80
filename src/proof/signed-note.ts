import { sign, verify } from 'node:crypto';
import type { SigningKey, VerifierKey } from './note-key.ts';

// c2sp.org/signed-note: lines of text, an empty line, then one line for each signature.

export interface SignedNote {
  /** The signed lines, each with its newline. */
  readonly text: string;
  readonly signatures: readonly { readonly name: string; readonly id: string; readonly bytes: Buffer }[];
}

const MAX_SIGNATURES = 100;

export function signNote(text: string, ...keys: readonly SigningKey[]): string {
  const bytes = Buffer.from(text);
  const lines = keys.map(({ verifier, privateKey }) => {
    const signature = Buffer.concat([Buffer.from(verifier.id, 'hex'), sign(null, bytes, privateKey)]);
    return `— ${verifier.name} ${signature.toString('base64')}\n`;
  });
  return `${text}\n${lines.join('')}`;
}

/** Undefined if the note is malformed. Checks no signature. */
export function parseNote(note: string): SignedNote | undefined {
  const split = note.lastIndexOf('\n\n');
  if (split < 0 || !note.endsWith('\n') || /[^\P{Cc}\n]/u.test(note)) return undefined;
  const lines = note.slice(split + 2, -1).split('\n');
  if (lines.length > MAX_SIGNATURES) return undefined;
  const signatures = [];
  for (const line of lines) {
    const [, name, base64 = ''] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
    const bytes = Buffer.from(base64, 'base64');
    if (!name || bytes.length < 5 || bytes.toString('base64') !== base64) return undefined;
    signatures.push({ name, id: bytes.toString('hex', 0, 4), bytes: bytes.subarray(4) });
  }
  return { text: note.slice(0, split + 1), signatures };
}

/** Signatures by other keys, such as a witness's, are ignored. */
export function isSignedBy({ text, signatures }: SignedNote, key: VerifierKey): boolean {
  const own = signatures.filter(({ name, id }) => name === key.name && id === key.id);
  return own.length > 0 && own.every(({ bytes }) => verify(null, Buffer.from(text), key.publicKey, bytes));
}
