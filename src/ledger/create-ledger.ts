import { schemaSql } from '../../migrations/index.ts';
import { Frontier } from '../proof/merkle.ts';
import type { SigningKey } from '../proof/note-key.ts';
import type { Seal } from '../proof/seal.ts';
import { Control, FORMAT } from './control.ts';
import type { ControlData } from './control-events.ts';
import { draftOf, Group } from './group.ts';
import { newId } from './new-id.ts';
import { holdsLedger } from './open-store.ts';
import { insertSeal, verbatim } from './statements.ts';
import type { Store, Transaction } from './store.ts';
import { CONTROL_STREAM } from './streams.ts';

/** What a successor takes over from the ledger that it replaces. */
export interface Inheritance {
  readonly predecessor: NonNullable<ControlData<'ledger.created@1'>['predecessor']>;
  readonly revocations: readonly ControlData<'authorization.revoked@1'>[];
}

/** Makes the tables, with a seal row that the same transaction must fill. */
export async function createTables(store: Store, transaction: Transaction): Promise<void> {
  for (const statement of await schemaSql(store.flavour)) await transaction.execute(verbatim(statement));
  await transaction.insert(insertSeal, [[FORMAT, '']]);
}

/** Starts a ledger in an empty store. Returns its first seal, or undefined if another process got there first. */
export function createLedger(store: Store, signer: SigningKey, inheritance?: Inheritance): Promise<Seal | undefined> {
  return store.write(async (transaction) => {
    if (await holdsLedger(transaction, store.location)) return undefined;
    await createTables(store, transaction);
    const group = new Group({ frontier: new Frontier(), control: new Control(), signer });
    const data: ControlData<'ledger.created@1'> = {
      origin: `vouchlog/${newId()}`,
      format: FORMAT,
      key: signer.verifier.text,
      predecessor: inheritance?.predecessor,
    };
    const revocations = (inheritance?.revocations ?? []).map((data) => ({ type: 'authorization.revoked@1', data }));
    group.add(CONTROL_STREAM, [{ type: 'ledger.created@1', data }, ...revocations].map(draftOf));
    return group.write(transaction);
  });
}
