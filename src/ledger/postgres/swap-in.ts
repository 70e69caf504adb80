import { expectedObjects, foundObjects, isSame, keepingGrants } from './catalogue.ts';
import type { ServerTransaction } from './server-transaction.ts';

/** Moves only the ledger's own objects: the schema may hold others, and its owner and privileges must stay. */
export async function swapIn(
  transaction: ServerTransaction,
  { draft, schema, aside }: Readonly<Record<'draft' | 'schema' | 'aside', string>>,
): Promise<void> {
  // Indexes and triggers move with their tables.
  const objects = (await expectedObjects()).filter(({ type }) => ['table', 'view', 'function'].includes(type));
  const present = await foundObjects(transaction);
  await keepingGrants(transaction, objects, async () => {
    transaction.post({ text: `create schema "${aside}"` });
    for (const object of objects) {
      const move = (from: string, to: string): unknown =>
        transaction.post({ text: `alter ${object.type} "${from}".${object.name} set schema "${to}"` });
      if (present.some((found) => isSame(found, object))) move(schema, aside);
      move(draft, schema);
    }
  });
}
