import { isBundle } from '../open-reader.ts';

/** What stands behind a bundle's choice of events: the seal itself, a signature by the ledger's key, or nothing. */
export type Selection = 'whole' | 'signed' | 'unsigned';

export const caveats: Readonly<Record<Selection, string>> = {
  whole: 'The bundle holds every event under its seal. It does not show what was recorded later.',
  signed:
    "The bundle is a selection, as the holder of the ledger's key made it. A selection does not prove that no other run exists.",
  unsigned:
    'The bundle is an unsigned selection: each run in it is whole, but anyone may have taken whole runs out. A selection does not prove that no other run exists.',
};

/** A ledger is whole. */
export function selectionOf(reader: object): Selection {
  return isBundle(reader) ? reader.summary.selection : 'whole';
}
