import { VouchlogError } from '../errors.ts';
import { type Hash, hashToBase64, type TreeHead } from '../proof/merkle.ts';
import { rootBefore } from '../proof/merkle-proofs.ts';
import { parseVerifierKey, type VerifierKey } from '../proof/note-key.ts';
import { isSealedBy, type Seal } from '../proof/seal.ts';
import { isSignedBy, parseNote } from '../proof/signed-note.ts';
import type { ControlData } from './control-events.ts';
import { Damage } from './damage.ts';
import type { StoredEvent } from './leaf.ts';
import { CONTROL_STREAM } from './streams.ts';

export const FORMAT = 1;

export interface Revocation {
  readonly authorization: string;
  readonly seq: number;
  readonly time: string;
  readonly by: string;
  readonly reason: string;
}

export function requireKnownFormat(format: number): void {
  if (format > FORMAT)
    throw new VouchlogError(
      'ledger-unavailable',
      `This ledger has format ${format}, and this vouchlog reads up to format ${FORMAT}. Install a newer vouchlog.`,
    );
}

/** What both keys sign in a rotation. It names the tree so far, so the new key cannot rewrite the old key's past. */
export function successionText(origin: string, { size, root }: TreeHead, key: VerifierKey): string {
  return `vouchlog/key-succession@1\n${origin}\n${size}\n${hashToBase64(root)}\n${key.text}\n`;
}

/** What the control stream says: whose ledger this is, and which authorizations are revoked. */
export class Control {
  origin = '';
  version = 0;
  lastSeq = 0;
  /** Oldest first. Each has vouched for the next. */
  readonly keys: VerifierKey[] = [];
  readonly revocations = new Map<string, Revocation>();

  /** The only key whose seal counts now. */
  get key(): VerifierKey {
    return this.keys.at(-1) as VerifierKey;
  }

  /** `rootBefore` is the root of the tree that the event was added to. Only a rotation needs it. */
  apply(event: StoredEvent, rootBefore: Hash = ''): void {
    const { seq, type, time } = event;
    if (event.stream !== CONTROL_STREAM || event.version !== this.version + 1)
      throw new Damage(`Version ${this.version + 1} of the control stream is missing.`);
    if (this.version === 0 ? type !== 'ledger.created@1' || seq !== 0 : seq <= this.lastSeq)
      throw new Damage(`Control event ${seq} is out of place.`);
    if (typeof event.data !== 'object' || event.data === null) throw new Damage(`Control event ${seq} has no data.`);
    if (this.version === 0) {
      const { origin, format } = event.data as ControlData<'ledger.created@1'>;
      requireKnownFormat(format);
      this.origin = origin;
      this.keys.push(keyIn(event));
    } else if (type === 'key.rotated@1') {
      const key = keyIn(event);
      const note = parseNote(String((event.data as ControlData<'key.rotated@1'>).succession));
      const expected = successionText(this.origin, { size: seq, root: rootBefore }, key);
      if (note?.text !== expected || !isSignedBy(note, this.key) || !isSignedBy(note, key))
        throw new Damage(`The key rotation in event ${seq} is not signed by both keys over the events before it.`);
      this.keys.push(key);
    } else if (type === 'authorization.revoked@1') {
      const { authorization, by, reason, since } = event.data as ControlData<'authorization.revoked@1'>;
      if (!this.revocations.has(authorization))
        this.revocations.set(authorization, { authorization, seq, time: since ?? time, by, reason });
    } else {
      throw new Damage(`Control event ${seq} has the type ${type}, which does not belong there.`);
    }
    this.version = event.version;
    this.lastSeq = seq;
  }

  /** Requires a seal to be this ledger's, by its present key, over exactly this control stream. */
  requireSealed(seal: Seal): void {
    if (this.version === 0 || this.lastSeq !== seal.controlSeq)
      throw new Damage(`The seal names event ${seal.controlSeq} as the last of the control stream, and it is not.`);
    if (seal.origin !== this.origin) throw new Damage(`The seal is that of ${seal.origin}, not of ${this.origin}.`);
    if (isSealedBy(seal, this.key)) return;
    const retired = this.keys.some((key) => isSealedBy(seal, key));
    throw new Damage(
      `The seal is ${retired ? 'signed by a retired key, and ' : ''}not signed by the ledger's key, ${this.key.text}.`,
    );
  }
}

function keyIn({ seq, data }: StoredEvent): VerifierKey {
  const key = parseVerifierKey(String((data as { key: unknown }).key));
  if (!key) throw new Damage(`Control event ${seq} holds no valid key.`);
  return key;
}

/**
 * Reads a control stream whose events have been proven against `seal`, and checks the seal's signature with the key
 * that it names. Whether that key is trusted is a further question, for `Keyring.requireTrust(control.keys)`.
 */
export async function readControl(
  seal: Seal,
  events: readonly StoredEvent[],
  inclusionProof: (seq: number) => Promise<readonly Hash[]>,
): Promise<Control> {
  const control = new Control();
  for (const event of events) {
    const rotates = event.type === 'key.rotated@1';
    control.apply(event, rotates ? rootBefore(event.seq, seal.size, await inclusionProof(event.seq)) : undefined);
  }
  control.requireSealed(seal);
  return control;
}
