import { isDeepStrictEqual } from 'node:util';
import type { LoadedRun } from '../../ledger/load-run.ts';
import type { SealedView } from '../../ledger/sealed-view.ts';
import { localName } from '../../ollama/model-name.ts';
import { readReply } from '../../ollama/reply.ts';
import { readAnswer } from '../../review/findings/read-answer.ts';
import { CANDIDATE } from '../../review/plan/prompt.ts';
import type { DataOf, Fact } from '../../run/events.ts';
import { IllegalHistory } from '../../run/fold.ts';
import { modelApproval } from '../../run/run-state.ts';

export interface Rechecked {
  /** Retained request bodies that name the approved model and hold the recorded options. */
  readonly requests: number;
  /** Retained replies that give the recorded verdict and counts. */
  readonly replies: number;
  /** Those that were retained, but have been erased or left out of a bundle. */
  readonly gone: { readonly requests: number; readonly replies: number };
}

/** The rulebook sees only hashes. Where the bytes were kept, they must say what the events say of them. */
export async function recheckContent(view: SealedView, { events, state }: LoadedRun): Promise<Rechecked> {
  const rechecked = { requests: 0, replies: 0, gone: { requests: 0, replies: 0 } };
  const approval = modelApproval(state);
  if (approval?.disclosure.retain !== 'content') return rechecked;
  const model = localName(approval.model.tag);
  const shown = [...(state.files ?? []), { path: CANDIDATE }];
  let reply: Uint8Array | undefined;
  for (const event of events) {
    const { type, data } = event as unknown as Fact;
    if (type === 'attempt.started@1') {
      const body = await view.content(state.run, data.sha256);
      if (body && !carries(body, model, data))
        throw new IllegalHistory(event, 'the retained request has other options');
      (body ? rechecked : rechecked.gone).requests++;
    } else if (type === 'attempt.ended@1') {
      reply = data.reply ? await view.content(state.run, data.reply.sha256) : undefined;
    } else if (type === 'reply.accepted@1' && data.assessment) {
      (reply ? rechecked : rechecked.gone).replies++;
      if (!reply) continue;
      const reading = readAnswer(readReply('/api/chat', Buffer.from(reply), model), data.request, shown);
      if (!('assessment' in reading) || !isDeepStrictEqual(reading.assessment, data.assessment))
        throw new IllegalHistory(event, 'the retained reply does not give this assessment');
    }
  }
  return rechecked;
}

function carries(body: Uint8Array, model: string, { options }: DataOf<'attempt.started@1'>): boolean {
  try {
    const sent = JSON.parse(Buffer.from(body).toString());
    return sent.model === model && Object.entries(options).every(([name, value]) => sent.options[name] === value);
  } catch {
    return false;
  }
}
