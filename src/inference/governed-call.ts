import type { Daemon, Exchange, SendOptions } from '../ollama/daemon.ts';
import { type Reply, readReply } from '../ollama/reply.ts';
import type { StopSignal } from '../ollama/stop.ts';
import { sha256 } from '../proof/sha256.ts';
import type { ModelAuthorization } from '../run/authorization.ts';
import type { Assessment, DataOf, Fact } from '../run/events.ts';
import { isRetried, wrongIdentity } from '../run/grounds.ts';
import { refusal } from '../run/refusal.ts';
import { modelApproval } from '../run/run-state.ts';
import { Deadline } from './deadline.ts';
import type { Entry, Journal } from './journal.ts';
import { postflight, preflight } from './observe.ts';
import type { PreparedRequest } from './prepare-request.ts';

/** What a caller makes of a finished reply. A problem is recorded, so it never quotes the reply. */
export type Reading<Value> = { readonly value: Value; readonly assessment?: Assessment } | { readonly problem: string };

export interface Call<Value> {
  /** The run's next planned request. */
  readonly request: PreparedRequest;
  readonly read: (reply: Reply, body: Buffer) => Reading<Value>;
  /** Interrupts the run. */
  readonly signal?: StopSignal | undefined;
  /** Receives the reply as it comes. `released` tells whether any of it has gone on to a client, which ends retries. */
  readonly stream?: { readonly onChunk: NonNullable<SendOptions['onChunk']>; released(): boolean };
  /** Called when an attempt is durable and about to be sent. */
  readonly onAttempt?: () => void;
  /** Awaited between a matching postflight and the commit that accepts the reply, so that no crash can lose its words. */
  readonly onReading?: (value: Value) => unknown;
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
const MAX_DETAIL_BYTES = 500;

/**
 * The only way that a prompt leaves: preflight, a durable attempt, the exchange, postflight. It resolves once the reply
 * is accepted and that is durable. Otherwise it throws `RunStopped`, with the cause in the journal.
 */
export function governedCall<Value>(journal: Journal, daemon: Daemon, call: Call<Value>): Promise<Value> {
  return withDeadline(journal, call.signal, async (approval, deadline) => {
    const { request, stream } = call;
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const checks = await checkedIdentity(journal, daemon, approval, deadline);
      await journal.record([...checks, started(journal, request)], new Map([[request.sha256, request.body]]));

      call.onAttempt?.();
      const exchange = await daemon.send(request.route, request.body, {
        signal: deadline.signal,
        ...(stream && { onChunk: stream.onChunk }),
      });
      const answered = exchange.result === 'answered' ? exchange : null;
      const released = stream?.released() ?? false;
      // Asked first, so that the daemon answers while the reply is being read.
      const checking =
        answered && !isRetried({ result: answered.result, status: answered.status, released })
          ? postflight(daemon, approval, deadline.signal)
          : null;
      const reply = answered?.status === 200 ? readReply(request.route, answered.body, request.model) : null;
      const ending = endingOf(exchange, reply, deadline, released);
      const content = new Map(ending.reply && answered ? [[ending.reply.sha256, answered.body]] : []);
      const entries: Entry[] = [{ type: 'attempt.ended@1', data: ending }];
      journal.detail = detailOf(exchange, reply);

      if (!answered || !checking) {
        if (ending.result === 'aborted') entries.push(deadline.stop('transport'));
        // This returns only if the rules allow a retry.
        await journal.record(entries, content);
        await deadline.pause(pause);
        continue;
      }

      const reading = reply?.done ? call.read(reply, answered.body) : { problem: reply?.problem ?? 'there is none' };
      const after = await checking;
      const observed: Fact = { type: 'identity.observed@1', data: after };
      if (deadline.signal.aborted)
        entries.push(...mismatches(journal, approval, [observed]), deadline.stop('postflight'));
      else {
        entries.push(observed, verdictOn(journal, reading));
        if ('value' in reading && !wrongIdentity(journal.state, approval, after)) await call.onReading?.(reading.value);
      }
      await journal.record(entries, content);
      if ('value' in reading) return reading.value;
    }
  });
}

/** The checks that start a run, for a caller that must know the model's capabilities before it can write a request. */
export function observeDaemon(
  journal: Journal,
  daemon: Daemon,
  signal?: StopSignal,
): Promise<DataOf<'daemon.observed@1'> | null> {
  return withDeadline(journal, signal, async (approval, deadline) => {
    await journal.record(await checkedIdentity(journal, daemon, approval, deadline));
    return journal.state.session.daemon;
  });
}

async function withDeadline<Result>(
  journal: Journal,
  signal: StopSignal | undefined,
  work: (approval: ModelAuthorization, deadline: Deadline) => Promise<Result>,
): Promise<Result> {
  const approval = modelApproval(journal.state);
  if (!approval) throw new Error(`Run ${journal.run} has no approved model.`);
  const deadline = new Deadline(journal, approval, signal);
  try {
    return await work(approval, deadline);
  } finally {
    deadline.release();
  }
}

async function checkedIdentity(
  journal: Journal,
  daemon: Daemon,
  approval: ModelAuthorization,
  deadline: Deadline,
): Promise<Entry[]> {
  const facts = deadline.signal.aborted ? [] : await preflight(daemon, journal.state, approval, deadline.signal);
  return deadline.signal.aborted ? [...mismatches(journal, approval, facts), deadline.stop('preflight')] : facts;
}

/** A deadline or a signal leaves a run resumable, so it must not hide a wrong model that was seen just before. */
function mismatches({ state }: Journal, approval: ModelAuthorization, facts: readonly Fact[]): Fact[] {
  return facts.filter(
    ({ type, data }) =>
      type === 'identity.observed@1' && data.status !== 'unavailable' && wrongIdentity(state, approval, data),
  );
}

function started(journal: Journal, { route, sha256, body, options }: PreparedRequest): Fact {
  const data = {
    request: journal.state.accepted,
    route,
    sha256,
    bytes: body.length,
    options,
    spentMs: journal.spentMs(),
  };
  return { type: 'attempt.started@1', data };
}

function endingOf(
  exchange: Exchange,
  reply: Reply | null,
  deadline: Deadline,
  released: boolean,
): DataOf<'attempt.ended@1'> {
  const spentMs = deadline.spentMs();
  if (exchange.result !== 'answered') {
    const result = exchange.result === 'aborted' && deadline.missed ? 'deadline' : exchange.result;
    return {
      result,
      status: null,
      reply: null,
      completion: exchange.sent ? 'unconfirmed' : 'not-sent',
      released,
      spentMs,
    };
  }
  const { status, body } = exchange;
  // A proxy's 502 or 504 says nothing of what the daemon behind it went on to do.
  const finished = reply ? reply.done : status !== 502 && status !== 504;
  const completion = finished ? 'confirmed' : 'unconfirmed';
  return {
    result: 'answered',
    status,
    reply: { sha256: sha256(body), bytes: body.length },
    completion,
    released,
    spentMs,
  };
}

function detailOf(exchange: Exchange, reply: Reply | null): string | undefined {
  if (exchange.result !== 'answered') return exchange.result === 'aborted' ? undefined : exchange.cause;
  if (reply?.done) return undefined;
  const lastLine = exchange.body.subarray(-MAX_DETAIL_BYTES).toString().trim().split('\n').at(-1);
  return lastLine ? `The daemon said: ${lastLine}` : undefined;
}

function verdictOn(journal: Journal, reading: Reading<unknown>): Entry {
  if ('problem' in reading) return refusal('reply-invalid', 'reply', `The reply does not count: ${reading.problem}.`);
  const data = { request: journal.state.accepted, assessment: reading.assessment ?? null, spentMs: journal.spentMs() };
  return { type: 'reply.accepted@1', data };
}
