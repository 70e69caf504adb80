import { governedCall } from '../inference/governed-call.ts';
import { type Entry, Journal } from '../inference/journal.ts';
import { requestsPlanned } from '../inference/plan-facts.ts';
import type { PreparedRequest } from '../inference/prepare-request.ts';
import type { RefusalCode } from '../run/refusal.ts';
import type { Approval } from './approvals.ts';
import { approvedRequest } from './approved-request.ts';
import type { Call } from './call.ts';
import type { Client } from './client.ts';
import type { Context } from './context.ts';
import { JsonDocument } from './json-document.ts';
import { Refused } from './refused.ts';
import { Relay } from './relay.ts';

const MAX_DROPPED_RECORDED = 64;

/** The approval allowed these calls, and the daemon let them down. */
const DAEMON_FAULTS: readonly RefusalCode[] = [
  'identity-unavailable',
  'transport-failed',
  'deadline-exceeded',
  'reply-invalid',
];

/** One inference call, as one run. */
export async function serveCall(context: Context, client: Client, read: (body: JsonDocument) => Call): Promise<void> {
  const call = read(new JsonDocument(await client.body(), 'The request'));
  const approval = context.approvals.for(call.model);
  let request: PreparedRequest;
  try {
    request = approvedRequest(approval.document, call);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return refuse(context, client, error, approval);
  }

  const bound = { route: client.path, stream: call.stream, dropped: call.dropped.slice(0, MAX_DROPPED_RECORDED) };
  const entries: Entry[] = [...requestsPlanned([request], call.images), { type: 'call.bound@1', data: bound }];
  const journal = await openRun(context, client, approval, entries);
  const relay = new Relay(call.route, request.model, call.wording(journal.run, request.model));
  const stream = {
    onChunk: (chunk: Buffer) => client.write(call.contentType, relay.release(chunk)),
    released: () => client.answered,
  };
  await journal.conduct(async () => {
    const reply = await governedCall(journal, context.daemon, {
      request,
      read: (_reply, body) => ({ value: body }),
      signal: client.left,
      onAttempt: () => relay.restart(),
      ...(call.stream && { stream }),
    });
    client.end(call.contentType, relay.rest(reply));
  });
  tellRefusal(context, client, journal);
}

/** Records a call that the daemon never hears of, and tells the client. */
export async function refuse(context: Context, client: Client, refused: Refused, approval?: Approval): Promise<void> {
  const journal = await openRun(context, client, approval ?? null, [refused.refusal]);
  tellRefusal(context, client, journal, refused.status);
}

async function openRun(
  context: Context,
  client: Client,
  authorization: Approval | null,
  entries: Entry[],
): Promise<Journal> {
  const journal = await Journal.open(context.ledger, {
    kind: 'gateway',
    deferred: true,
    labels: context.labels,
    authorization,
    entries,
  });
  client.nameRun(journal.run);
  return journal;
}

// Clients retry 408, 409, 429 and 5xx, and the approval's own retries are already spent.
function tellRefusal({ notify }: Context, client: Client, { run, state, detail }: Journal, status?: number): void {
  if (!state.refusal) return;
  const { code, message } = state.refusal;
  notify(`Refused run ${run}: ${code}: ${message}`);
  // Any other detail could quote a reply that does not count.
  const told = code === 'transport-failed' && detail ? `${message} ${detail}` : message;
  const usual = state.ending?.status === 400 ? 400 : DAEMON_FAULTS.includes(code) ? 424 : 403;
  client.fail({ status: status ?? usual, code, message: told });
}
