import type { Claim } from '../oracle/model.ts';
import type { Control, Frame } from '../workload/frame.ts';

interface Solution {
  /** The name of the control to click. */
  readonly name: string | undefined;
  readonly claim: Claim;
}

const shown = ({ controls }: Frame, name: string): string =>
  String(controls.find((control) => control.name === name)?.value);
const amount = (value: Control['value'] | undefined): number => Number.parseInt(String(value), 10);

function threshold(frame: Frame): Solution {
  const claim = { reading: amount(shown(frame, 'Reading')), limit: amount(shown(frame, 'Limit')) };
  return { name: claim.reading > claim.limit ? 'Hold' : 'Approve', claim };
}

function fileConflict(frame: Frame): Solution {
  // The times are written from the year down, so they compare as text.
  const [source, destination] = [shown(frame, 'Source'), shown(frame, 'Destination')];
  if (source === destination) return { name: 'Keep both files', claim: { source: 'same' } };
  if (source < destination) return { name: 'Skip this file', claim: { source: 'older' } };
  return { name: 'Replace the file in the destination', claim: { source: 'newer' } };
}

function endTask({ controls }: Frame): Solution {
  const [largest] = controls
    .map((row, at) => ({ row, type: controls[at + 1]?.value, mb: amount(controls[at + 2]?.value) }))
    .filter(({ type }) => type === 'App')
    .sort((left, right) => right.mb - left.mb);
  const claim = { largestAppMb: largest?.mb };
  const selected = largest?.row.value === true;
  if (controls.some(({ role }) => role === 'alertdialog')) return { name: selected ? 'End process' : 'Cancel', claim };
  return { name: selected ? 'End task' : largest?.row.name, claim };
}

function settings(frame: Frame): Solution {
  const [, page = '', wanted, name = ''] = /"(.+)" page, turn (on|off) "(.+)"/.exec(frame.instruction) ?? [];
  const claim = { switchesOn: frame.controls.filter(({ role, value }) => role === 'switch' && value).length };
  if (shown(frame, page) !== 'true') return { name: page, claim };
  return { name: shown(frame, name) === String(wanted === 'on') ? 'Apply' : name, claim };
}

const solvers: Readonly<Record<string, (frame: Frame) => Solution>> = {
  'Line Monitor': threshold,
  'Replace or Skip Files': fileConflict,
  'Task Manager': endTask,
  Settings: settings,
};

/** Solves each task from its frames alone, which shows that the answer is on the screen. */
export function referencePolicy(frame: Frame): { control: string; claim: Claim } | undefined {
  const solution = solvers[frame.window]?.(frame);
  const target = frame.controls.find(({ name, enabled }) => enabled && name === solution?.name);
  return solution && target && { control: target.id, claim: solution.claim };
}
