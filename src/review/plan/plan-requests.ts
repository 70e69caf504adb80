import { type PreparedRequest, prepareRequest, REPEATABLE } from '../../inference/prepare-request.ts';
import { decodeText } from '../../proof/parse-json.ts';
import type { ModelAuthorization } from '../../run/authorization.ts';
import type { Evidence } from '../evidence/evidence.ts';
import { Refused } from '../refused.ts';
import { pack, roomNeeded } from './pack.ts';
import {
  CANDIDATE,
  defused,
  FRAME_BYTES,
  maxFindingsIn,
  replyFormat,
  type Section,
  sectionBytes,
  systemMessage,
  userMessage,
} from './prompt.ts';

/** For the roles and turn markers that the model's template adds. */
const TEMPLATE_TOKENS = 128;

/** What a request shows of one file. */
export type Shown = Pick<Section, 'path' | 'part' | 'lines'>;

export interface ReviewRequest extends PreparedRequest {
  readonly shown: readonly Shown[];
}

/**
 * Every request of a review, in order. Pure: a replay rebuilds the same bytes from the same evidence. The candidate of
 * a source-config run goes whole into each request.
 */
export function planRequests(
  approval: ModelAuthorization,
  evidence: Evidence,
  candidate?: Uint8Array,
): ReviewRequest[] {
  const { contextTokens, outputTokens } = approval.budget;
  const subject = candidate ? 'config' : evidence.diff ? 'change' : 'files';
  const system = systemMessage(subject, maxFindingsIn(outputTokens), approval.instructions);
  const standing: Section[] = candidate ? [{ path: CANDIDATE, text: defused(decodeText(candidate)) }] : [];
  const prompt = standing.reduce(
    (sum, section) => sum + sectionBytes(section),
    TEMPLATE_TOKENS + Buffer.byteLength(system) + FRAME_BYTES,
  );
  const least = evidence.files.reduce((most, file) => Math.max(most, roomNeeded(file)), 0);
  const room = contextTokens - outputTokens - prompt;
  if (least > 0 && room < least) {
    const parts = `${outputTokens} for the answer, ${prompt} for the prompt${candidate ? ' with the candidate' : ''} and ${least} for evidence`;
    const message = `budget.contextTokens is ${contextTokens}, but this review needs at least ${outputTokens + prompt + least}: ${parts}.`;
    throw new Refused('budget-exceeded', 'plan', message);
  }
  return pack(evidence.files, room).map((sections) => requestFor(approval, system, [...standing, ...sections]));
}

function requestFor(approval: ModelAuthorization, system: string, sections: readonly Section[]): ReviewRequest {
  const images = sections.flatMap(({ image }) => image?.toString('base64') ?? []);
  const messages = [
    { role: 'system', content: system },
    { role: 'user', content: userMessage(sections), ...(images.length > 0 && { images }) },
  ];
  const format = replyFormat(sections, maxFindingsIn(approval.budget.outputTokens));
  const fields = { messages, format, stream: false, think: false };
  return {
    ...prepareRequest(approval, { route: '/api/chat', fields, options: REPEATABLE }),
    shown: sections.map(({ path, part, lines }) => ({ path, ...(part && { part }), ...(lines && { lines }) })),
  };
}
