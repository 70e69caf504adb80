import diff from 'microdiff';
import { canonicalSha256 } from '../proof/canonical-json.ts';
import type { Authorization } from './authorization.ts';
import { type DataOf, type EvidenceFile, type Kind, RULES_VERSION } from './events.ts';

/** What controls are made of. A run's state has this shape, and so has a plan that is not recorded yet. */
export interface ControlSource {
  readonly kind: Kind;
  readonly authorization: { readonly document: Authorization } | null;
  readonly files?: readonly EvidenceFile[] | null;
  readonly requests?: readonly { readonly sha256: string }[];
  readonly config?: DataOf<'config.checked@1'> | null;
  readonly review?: DataOf<'review.bound@1'> | null;
  readonly call?: DataOf<'call.bound@1'> | null;
  readonly episode?: { readonly start: DataOf<'episode.started@1'> } | null;
}

export type Controls = Readonly<Record<string, unknown>>;

export interface ControlChange {
  /** Such as `authorization.execution.threads` or `evidence.src/a.ts`. */
  readonly field: string;
  readonly before: unknown;
  readonly after: unknown;
}

/** Everything that decides a run's result, and nothing else: no labels, port or time. */
export function controlsOf(source: ControlSource): Controls {
  const common = { kind: source.kind, rules: RULES_VERSION, authorization: source.authorization?.document ?? null };
  if (source.kind === 'task') {
    // The suite that an episode belongs to does not bear on it.
    const { suite: _, ...episode } = source.episode?.start ?? { suite: null };
    return { ...common, ...episode };
  }
  const requests = source.requests?.map(({ sha256 }) => sha256) ?? [];
  if (source.kind === 'gateway') return { ...common, route: source.call?.route ?? null, requests };
  const files = source.files?.map(({ path, sha256, deleted }) => [path, deleted ? `deleted:${sha256}` : sha256]);
  return {
    ...common,
    ...source.review,
    evidence: Object.fromEntries(files ?? []),
    requests,
    ...(source.config && { schema: source.config.schema, candidate: source.config.candidate }),
  };
}

/** The hash of a run's controls, once all of them are recorded. */
export function bindingOf(source: ControlSource): string | null {
  return source.review || source.call || source.episode ? canonicalSha256(controlsOf(source)) : null;
}

export function changedControls(before: Controls, after: Controls): ControlChange[] {
  // One edited byte can shift every later request, so the list of requests counts as one control.
  const summed = ({ requests, ...rest }: Controls): Controls =>
    requests === undefined ? rest : { ...rest, requests: canonicalSha256(requests) };
  return diff(summed(before), summed(after), { cyclesFix: false }).map((change) => ({
    field: change.path.join('.'),
    before: 'oldValue' in change ? change.oldValue : null,
    after: 'value' in change ? change.value : null,
  }));
}
