import { VouchlogError } from '../errors.ts';
import { decide } from './decide.ts';
import { type Fact, malformation } from './events.ts';
import { evolve } from './evolve.ts';
import { openedState, type RunState } from './run-state.ts';
import { RUN_PREFIX } from './run-stream.ts';

/** A stored event, as far as the rulebook reads it. */
export interface RunEvent {
  readonly seq: number;
  readonly stream: string;
  readonly version: number;
  readonly type: string;
  readonly time: string;
  readonly data: unknown;
}

/** The position at which an authorization was first revoked, if it was. */
export type RevokedAt = (authorizationId: string) => number | undefined;

/** A history that no honest runner could have written, however well it is sealed. */
export class IllegalHistory extends VouchlogError {
  readonly run: string;
  readonly seq: number;

  constructor({ stream, seq, version, type }: RunEvent, reason: string) {
    const run = stream.slice(RUN_PREFIX.length);
    super('integrity-broken', `Run ${run} breaks the rules at its event ${version} (${type}, seq ${seq}): ${reason}`);
    this.run = run;
    this.seq = seq;
  }
}

/** Takes one stored event through the rulebook. `state` is null ahead of a run's first event, and is changed in place. */
export function step(state: RunState | null, event: RunEvent, revokedAt: RevokedAt): RunState {
  const fault = malformation(event.type, event.data);
  if (fault) throw new IllegalHistory(event, fault);
  const expected = (state?.version ?? 0) + 1;
  if (event.version !== expected) throw new IllegalHistory(event, `event ${expected} is missing`);

  const fact = event as Fact;
  if (!state) {
    if (fact.type !== 'run.opened@1') throw new IllegalHistory(event, 'a run starts with run.opened@1');
    return openedState(event.stream.slice(RUN_PREFIX.length), fact.data, event.time);
  }
  const now = { time: event.time, isRevoked: (id: string): boolean => (revokedAt(id) ?? Infinity) < event.seq };
  const objection = decide(state, fact, now);
  if (typeof objection === 'string') throw new IllegalHistory(event, objection);
  if (objection) throw new IllegalHistory(event, `it had to be refused as ${objection.code}. ${objection.message}`);
  evolve(state, fact, now);
  return state;
}

export function fold(events: readonly RunEvent[], revokedAt: RevokedAt): RunState {
  let state: RunState | null = null;
  for (const event of events) state = step(state, event, revokedAt);
  if (!state) throw new VouchlogError('not-found', 'The run has no events.');
  return state;
}
