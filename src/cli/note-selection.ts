import { caveats, selectionOf } from '../audit/selection.ts';
import { note } from './output.ts';

/** For a command whose answer is about all runs: in a selection, "all" is only those that were chosen. */
export function noteSelection(reader: object): void {
  const selection = selectionOf(reader);
  if (selection !== 'whole') note(caveats[selection]);
}
