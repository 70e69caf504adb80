import { hasCode } from '../../errors.ts';
import { Control } from '../../ledger/control.ts';
import type { ControlData } from '../../ledger/control-events.ts';
import type { Keyring } from '../../ledger/keyring.ts';
import type { StoredEvent } from '../../ledger/leaf.ts';
import { divergence } from '../../ledger/stored-view.ts';
import { type Hash, hashFromBase64 } from '../../proof/merkle.ts';
import { isSealedBy, type Seal } from '../../proof/seal.ts';
import type { Problems } from './problem.ts';

/** Who signed the seal, and whether they are trusted. `roots` come from the leaves, not from stored nodes. */
export async function checkSigner(
  seal: Seal,
  events: readonly StoredEvent[],
  roots: ReadonlyMap<number, Hash>,
  keyring: Keyring,
  problems: Problems,
): Promise<Control | undefined> {
  const control = await problems.during('seal-invalid', async () => {
    const read = new Control();
    // Altered leaves are reported as such, and are no reason to doubt the signatures of a later rotation.
    const intact = roots.get(seal.size) === seal.root;
    for (const event of events) read.apply(event, intact ? roots.get(event.seq) : rootClaimedBy(event));
    read.requireSealed(seal);
    return read;
  });
  try {
    if (control) keyring.requireTrust(control.keys);
  } catch (error) {
    if (!hasCode(error, 'untrusted-key')) throw error;
    problems.add({ code: 'untrusted-key', message: error.message });
  }
  return control;
}

function rootClaimedBy({ data }: StoredEvent): Hash | undefined {
  const succession = String((data as Partial<ControlData<'key.rotated@1'>> | null)?.succession);
  return hashFromBase64(succession.split('\n')[3] ?? '');
}

/** Why the ledger under `seal` does not extend `earlier`, if it does not. `whose` names the earlier seal. */
export function faultInExtending(
  seal: Seal,
  roots: ReadonlyMap<number, Hash>,
  earlier: Seal,
  whose: string,
): string | undefined {
  return roots.get(earlier.size) === earlier.root ? undefined : divergence(seal, earlier, whose);
}

/** Why a seal that the user kept is not one of this ledger's, if it is not. */
export function faultInKeptSeal(
  seal: Seal,
  kept: Seal,
  control: Control | undefined,
  first: StoredEvent | undefined,
): string | undefined {
  if (kept.origin !== seal.origin) {
    const { predecessor } = (first?.data ?? {}) as Partial<ControlData<'ledger.created@1'>>;
    const cited =
      Array.isArray(predecessor?.seals) &&
      predecessor.seals.some((note) => String(note).startsWith(`${kept.origin}\n`));
    const hint = cited
      ? ` This one succeeded it through "vouchlog recover", so check the ledger that was set aside.`
      : '';
    return `The given seal is that of another ledger, ${kept.origin}; this is ${seal.origin}.${hint}`;
  }
  const signed = !control || control.keys.some((key) => isSealedBy(kept, key));
  return signed ? undefined : "The given seal is not signed by any of this ledger's keys.";
}
