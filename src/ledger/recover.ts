import { hasCode } from '../errors.ts';
import type { Seal } from '../proof/seal.ts';
import { type ControlData, controlEvents } from './control-events.ts';
import { createLedger } from './create-ledger.ts';
import { type Justification, justified } from './justification.ts';
import { Keyring } from './keyring.ts';
import { decodeLeaf } from './leaf.ts';
import { holdsLedger, type LedgerOptions, openStore } from './open-store.ts';
import { RememberedSeals } from './remembered-seals.ts';
import { type LeafRow, selectStream } from './statements.ts';
import { NotALedger, type Queries, type Statement, type Store } from './store.ts';
import { readSeal, StoredView } from './stored-view.ts';
import { CONTROL_STREAM } from './streams.ts';

export interface Recovered {
  /** Where the old ledger is now. */
  readonly setAside: string;
  readonly origin: string;
  readonly key: string;
  /** The old seals that the successor cites. */
  readonly cited: readonly string[];
  readonly revocations: number;
  /** False if the old ledger may have held revocations that can no longer be read. */
  readonly revocationsComplete: boolean;
}

type Revoked = ControlData<'authorization.revoked@1'>;

const MAX_CITED_LENGTH = 2000;

/** By its text, so that an edited column or a broken index hides no revocation. */
const selectRevocationLeaves: Statement<[], LeafRow> = (db) =>
  db
    .selectFrom('events')
    .select(['seq', 'body'])
    .where('body', 'like', '%"type":"authorization.revoked@1"%')
    .orderBy('seq');

/** What can still be read of a damaged ledger; undefined if nothing. A ledger of a newer format is not damaged. */
async function salvage<T>(read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (hasCode(error, 'integrity-broken') || error instanceof NotALedger) return undefined;
    throw error;
  }
}

/** They are not proven first: to carry over one too many is safe, and one too few is not. */
async function salvageRevocations(queries: Queries): Promise<Revoked[]> {
  const rows = [
    ...((await salvage(() => queries.select(selectStream, CONTROL_STREAM))) ?? []),
    ...((await salvage(() => queries.select(selectRevocationLeaves))) ?? []),
  ];
  const found = new Map<string, Revoked>();
  for (const [seq, body] of rows) {
    const event = await salvage(async () => decodeLeaf(seq, body));
    if (event?.type !== 'authorization.revoked@1') continue;
    const { data } = controlEvents[event.type].safeParse({ since: event.time, ...Object(event.data) });
    if (data && !found.has(data.authorization)) found.set(data.authorization, data);
  }
  return [...found.values()];
}

interface Remains {
  readonly cited: string[];
  readonly revocations: Revoked[];
  readonly revocationsComplete: boolean;
}

async function remainsOf(store: Store, memory: ReadonlyMap<string, Seal>): Promise<Remains> {
  // A file that is wrecked past recognition counts only if a ledger is remembered there.
  if (memory.size === 0 && !(await salvage(() => holdsLedger(store, store.location))))
    throw new NotALedger(store.location);
  const found = (await salvage(() => readSeal(store)))?.seal;
  // An origin starts with a time, so the greatest is that of the last ledger written here.
  const remembered = memory.get(found?.origin ?? '') ?? memory.get([...memory.keys()].sort().at(-1) ?? '');
  const seals = [found, remembered].flatMap((seal) =>
    seal && seal.note.length <= MAX_CITED_LENGTH ? [seal.note] : [],
  );
  const controlIsWhole = (await salvage(() => StoredView.open(store, new Map()))) !== undefined;
  return {
    cited: [...new Set(seals)],
    revocations: await salvageRevocations(store),
    revocationsComplete: controlIsWhole && (remembered?.controlSeq ?? 0) <= (found?.controlSeq ?? 0),
  };
}

/** Sets a ledger aside and starts its successor: the one way on from damage, a rollback or a lost key. */
export async function recover(options: LedgerOptions & Justification): Promise<Recovered> {
  const why = justified(options);
  const keyring = new Keyring(options);
  const store = await openStore(options, 'write');
  try {
    const memory = new RememberedSeals(keyring.home, store.location);
    const { cited, revocations, revocationsComplete } = await remainsOf(store, memory.recall());
    const signer = keyring.defaultSigner();
    let origin = '';
    const setAside = await store.supersede(new Date().toISOString().replace(/\D/g, ''), async (successor) => {
      const seal = await createLedger(successor, signer, { predecessor: { ...why, seals: cited }, revocations });
      origin = (seal as Seal).origin;
    });
    return { setAside, origin, key: signer.verifier.text, cited, revocations: revocations.length, revocationsComplete };
  } finally {
    await store.close();
  }
}
