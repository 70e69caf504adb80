// Turns what a daemon says into facts. The rulebook judges them.

import { type Daemon, DaemonFault, type Identity, type ModelDescription } from '../ollama/daemon.ts';
import type { StopSignal } from '../ollama/stop.ts';
import type { ModelAuthorization } from '../run/authorization.ts';
import type { Fact, Observation } from '../run/events.ts';
import { isSupportedVersion, wrongIdentity } from '../run/grounds.ts';
import { clipped } from '../run/refusal.ts';
import type { RunState } from '../run/run-state.ts';

/** `/api/show` is slow, and its answer holds for as long as the daemon's version and the tag's entry stay the same. */
const descriptions = new WeakMap<Daemon, Map<string, { seen: string; description: ModelDescription }>>();

export async function preflight(
  daemon: Daemon,
  state: RunState,
  approval: ModelAuthorization,
  signal: StopSignal,
): Promise<Fact[]> {
  const { tag, digest } = approval.model;
  if (state.session.daemon) return [observed(seenAt('preflight', await identify(daemon, tag, signal)))];

  const [identity, version, resident] = await Promise.all([
    identify(daemon, tag, signal),
    daemon.version(signal).catch(fault),
    daemon.resident(signal).catch(fault),
  ]);
  const seen = seenAt('preflight', identity);
  if (wrongIdentity(state, approval, seen)) return [observed(seen)];
  if (version instanceof DaemonFault) return [observed(seenAt('preflight', unavailable(version)))];

  const entry = `${version}\n${Object.values(identity).join('\n')}`;
  const description = isSupportedVersion(version) ? await describe(daemon, tag, entry, signal).catch(fault) : null;
  if (description instanceof DaemonFault) return [observed(seenAt('preflight', unavailable(description)))];
  if (description?.remote) return [observed({ stage: 'preflight', status: 'not-local' })];
  const data = {
    version,
    contextLength: description?.contextLength ?? null,
    capabilities: description?.capabilities.slice(0, 16) ?? [],
    resident:
      resident instanceof DaemonFault
        ? null
        : resident
            .toSorted((a, b) => Number(b.digest === digest) - Number(a.digest === digest))
            .slice(0, 32)
            .map(({ tag, digest, size, sizeVram }) => ({ tag, digest, size, sizeVram })),
  };
  return [observed(seen), { type: 'daemon.observed@1', data }];
}

export async function postflight(
  daemon: Daemon,
  { model }: ModelAuthorization,
  signal: StopSignal,
): Promise<Observation> {
  const [identity, resident] = await Promise.all([
    identify(daemon, model.tag, signal),
    daemon.resident(signal).catch(fault),
  ]);
  if (identity.status !== 'found') return seenAt('postflight', identity);
  const runner =
    resident instanceof DaemonFault ? undefined : resident.find(({ digest }) => digest === identity.digest);
  const residency = runner ? (runner.sizeVram > 0 ? 'gpu' : 'cpu') : 'not-observed';
  return Object.assign(seenAt('postflight', identity), { residency });
}

type Unavailable = { readonly status: 'unavailable'; readonly cause: string };

function identify(daemon: Daemon, tag: string, signal: StopSignal): Promise<Identity | Unavailable> {
  return daemon.identify(tag, signal).catch((error) => unavailable(fault(error)));
}

async function describe(daemon: Daemon, tag: string, seen: string, signal: StopSignal): Promise<ModelDescription> {
  const known = descriptions.get(daemon) ?? new Map<string, { seen: string; description: ModelDescription }>();
  descriptions.set(daemon, known);
  const cached = known.get(tag);
  if (cached?.seen === seen) return cached.description;
  const description = await daemon.show(tag, signal);
  known.set(tag, { seen, description });
  return description;
}

function seenAt(stage: Observation['stage'], identity: Identity | Unavailable): Observation {
  if (identity.status !== 'found') return { stage, ...identity };
  const { status, tag, digest, modifiedAt } = identity;
  return { stage, status, tag, digest, modifiedAt };
}

function observed(data: Observation): Fact {
  return { type: 'identity.observed@1', data };
}

function unavailable({ message }: DaemonFault): Unavailable {
  return { status: 'unavailable', cause: clipped(message, 500) };
}

function fault(error: unknown): DaemonFault {
  if (error instanceof DaemonFault) return error;
  throw error;
}
