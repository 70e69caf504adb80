import { VouchlogError } from '../errors.ts';
import { generateSigningKey } from '../proof/note-key.ts';
import { SHA256_HEX } from '../proof/sha256.ts';
import { signNote } from '../proof/signed-note.ts';
import type { Circumstances } from '../run/run-state.ts';
import { type Appended, type AppendOptions, appendRequest } from './append-request.ts';
import { Committer } from './committer.ts';
import { type Revocation, successionText } from './control.ts';
import { draftOf, type Request } from './group.ts';
import { type Justification, justified } from './justification.ts';
import { signingKeyFrom } from './key-text.ts';
import { Keyring } from './keyring.ts';
import { LedgerReader } from './ledger-reader.ts';
import { closeOnFailure, holdsLedger, type LedgerOptions, openExistingStore, openStore } from './open-store.ts';
import type { Change, NewEvent, Recorder } from './recorder.ts';
import { selectContentSizes } from './statements.ts';
import type { Store } from './store.ts';
import { CONTROL_STREAM, ERASURE_PREFIX, RUN_PREFIX } from './streams.ts';

export interface Erased {
  readonly run: string;
  readonly throughVersion: number;
  /** How many pieces of content the run held, and their size. */
  readonly items: number;
  readonly bytes: number;
}

export interface Rotated {
  /** The verifier keys. */
  readonly retired: string;
  readonly key: string;
  readonly seq: number;
}

/** A ledger that is open for recording. Every write resolves once it is durable and sealed. */
export class Ledger extends LedgerReader implements Recorder {
  readonly #committer: Committer;
  #closing: Promise<void> | undefined;

  constructor(store: Store, keyring: Keyring) {
    super(store, keyring);
    this.#committer = new Committer(store, keyring, this.remembered);
  }

  #openCommitter(): Committer {
    if (this.#closing) throw new VouchlogError('ledger-unavailable', `The ledger ${this.location} has been closed.`);
    return this.#committer;
  }

  #submit<Result>(request: Request<Result>): Promise<Result> {
    return this.#openCommitter().submit(request);
  }

  async circumstances(): Promise<Circumstances> {
    return await this.#openCommitter().circumstances();
  }

  /** Takes the write lock, and fails unless this process could extend the ledger now. */
  async requireWritable(): Promise<void> {
    await this.#submit({ streams: [], apply: () => {} });
  }

  /** Appends application events to one stream: all of them, or none. */
  async append(stream: string, events: readonly NewEvent[], options: AppendOptions = {}): Promise<Appended> {
    return await this.#submit(appendRequest(stream, events, options));
  }

  async record(stream: string, expectedVersion: number, decide: (now: Circumstances) => Change): Promise<void> {
    await this.#submit({
      streams: [stream],
      apply(group) {
        group.expect(stream, expectedVersion);
        const { events, row, content } = decide(group.now);
        if (events.length === 0) return;
        const seq = group.head.frontier.size;
        group.add(stream, events.map(draftOf));
        if (row) group.project(seq, row);
        if (content) group.retain(stream.slice(RUN_PREFIX.length), content);
      },
    });
  }

  /** Stops an authorization for all later requests, in every process. Revoking it again returns the first record. */
  async revoke(authorization: string, justification: Justification): Promise<Revocation> {
    if (!SHA256_HEX.test(authorization))
      throw new VouchlogError('invalid-input', 'An authorization id is 64 lowercase hex digits.');
    const draft = draftOf({ type: 'authorization.revoked@1', data: { authorization, ...justified(justification) } });
    return this.#submit({
      streams: [],
      apply(group) {
        if (!group.now.isRevoked(authorization)) group.add(CONTROL_STREAM, [draft]);
        return group.head.control.revocations.get(authorization) as Revocation;
      },
    });
  }

  /** Removes the retained content of runs, given by their full ids, and records who did so and why. */
  async erase(runs: readonly string[], justification: Justification): Promise<Erased[]> {
    const why = justified(justification);
    const held = new Map(runs.map((run) => [run, { items: 0, bytes: 0 }]));
    for (const [run, , bytes] of await this.store.selectEach(selectContentSizes, [...held.keys()])) {
      const total = held.get(run) ?? { items: 0, bytes: 0 };
      held.set(run, { items: total.items + 1, bytes: total.bytes + bytes });
    }
    const erased = await this.#submit({
      streams: runs.flatMap((run) => [RUN_PREFIX + run, ERASURE_PREFIX + run]),
      apply(group) {
        const unknown = runs.find((run) => group.versionOf(RUN_PREFIX + run) === 0);
        if (unknown !== undefined)
          throw new VouchlogError('not-found', `There is no run ${unknown}. Nothing was erased.`);
        return [...held].map(([run, total]) => {
          const throughVersion = group.versionOf(RUN_PREFIX + run);
          group.add(ERASURE_PREFIX + run, [draftOf({ type: 'content.erased@1', data: { ...why, throughVersion } })]);
          group.erase(run);
          return { run, throughVersion, ...total };
        });
      },
    });
    await this.store.purge().catch((cause: Error) => {
      const message = `The erasure is recorded, but the bytes may remain in the database's log; erase again. ${cause.message}`;
      throw new VouchlogError('ledger-unavailable', message, { cause });
    });
    return erased;
  }

  /** Hands the ledger over to a key from `key generate`, or a new one. It is saved in the home first, so no crash loses it. */
  async rotateKey(signingKey?: string): Promise<Rotated> {
    const next = signingKey === undefined ? generateSigningKey() : signingKeyFrom(signingKey, 'The new key');
    if (![...this.keyring.signers()].some(({ secret }) => secret === next.secret)) this.keyring.add(next);
    return this.#submit({
      streams: [],
      apply(group) {
        const { control, frontier, signer } = group.head;
        const key = next.verifier.text;
        if (control.keys.some(({ publicKey }) => publicKey.equals(next.verifier.publicKey)))
          throw new VouchlogError(
            'invalid-input',
            `The key ${key} has sealed this ledger before. Rotate to a new one.`,
          );
        const succession = signNote(successionText(control.origin, frontier, next.verifier), signer, next);
        group.add(CONTROL_STREAM, [draftOf({ type: 'key.rotated@1', data: { key, succession } })]);
        group.head.signer = next;
        return { retired: signer.verifier.text, key, seq: control.lastSeq };
      },
    });
  }

  /** Waits for the writes that were already asked for. */
  override close(): Promise<void> {
    this.#closing ??= this.#committer.close().then(() => super.close());
    return this.#closing;
  }
}

export interface RecordingOptions extends LedgerOptions {
  /** Whether to create the ledger, and a key, if there is none. Default: true. */
  readonly create?: boolean;
}

/** Fails at once if the ledger is damaged at its right edge, rolled back, or sealed with a key that is not at hand. */
export async function openForRecording(options: RecordingOptions = {}): Promise<Ledger> {
  const keyring = new Keyring(options);
  keyring.givenSigner();
  const store = await (options.create === false ? openExistingStore(options, 'write') : openStore(options, 'create'));
  return closeOnFailure(store, async () => {
    if (!(await holdsLedger(store, store.location))) {
      const signer = keyring.defaultSigner();
      keyring.requireTrust([signer.verifier]);
      await (await import('./create-ledger.ts')).createLedger(store, signer);
    }
    const ledger = new Ledger(store, keyring);
    await ledger.requireWritable();
    return ledger;
  });
}
