import { hashFromBase64, hashToBase64, type TreeHead } from './merkle.ts';
import type { SigningKey, VerifierKey } from './note-key.ts';
import { isSignedBy, parseNote, signNote } from './signed-note.ts';

/** A signed tree head: a c2sp.org/tlog-checkpoint with one extension line. */
export interface Seal extends TreeHead {
  readonly origin: string;
  /** The seq of the last control event, which proves that no rotation or revocation is being withheld. */
  readonly controlSeq: number;
  /** The whole signed note. */
  readonly note: string;
}

const BODY = /^([^\n]+)\n([1-9]\d{0,14})\n([^\n]+)\ncontrol (0|[1-9]\d{0,14})\n$/;

export function signSeal(origin: string, { size, root }: TreeHead, controlSeq: number, key: SigningKey): Seal {
  const note = signNote(`${origin}\n${size}\n${hashToBase64(root)}\ncontrol ${controlSeq}\n`, key);
  return { origin, size, root, controlSeq, note };
}

/** Undefined if the note is no seal. Checks no signature. */
export function parseSeal(note: string): Seal | undefined {
  const [, origin, size, base64 = '', controlSeq] = BODY.exec(parseNote(note)?.text ?? '') ?? [];
  const root = hashFromBase64(base64);
  return origin && root ? { origin, size: Number(size), root, controlSeq: Number(controlSeq), note } : undefined;
}

export function isSealedBy(seal: Seal, key: VerifierKey): boolean {
  const note = parseNote(seal.note);
  return note !== undefined && isSignedBy(note, key);
}
