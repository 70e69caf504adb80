import { type PreparedRequest, prepareRequest, RawJson, type RequestDraft } from '../inference/prepare-request.ts';
import type { ModelAuthorization } from '../run/authorization.ts';
import type { Call } from './call.ts';
import { Refused } from './refused.ts';

const GOVERNED = ['model', 'options', 'stream'];

/** The body that the daemon gets for a call. An option that the approval forbids is refused, never corrected. */
export function approvedRequest(
  approval: ModelAuthorization,
  { route, stream, fields, options }: Call,
): PreparedRequest {
  const { execution, budget } = approval;
  for (const [name, approved] of [
    ['num_gpu', 0],
    ['num_thread', execution.threads],
  ] as const) {
    const asked = options[name] ?? approved;
    if (asked === approved) continue;
    const message = `The call sets ${name} to ${asked}, but the approval is for ${approved}. Leave the option out.`;
    throw new Refused('control-substituted', message);
  }
  for (const [name, limit] of [
    ['num_ctx', 'contextTokens'],
    ['num_predict', 'outputTokens'],
  ] as const) {
    // To Ollama, 0 and below mean a default or no limit.
    const asked = options[name] ?? budget[limit];
    if (asked >= 1 && asked <= budget[limit]) continue;
    const message = `The call sets ${name} to ${asked}, but budget.${limit} allows 1 to ${budget[limit]}. Ask for a number in that range, or leave it out.`;
    throw new Refused('budget-exceeded', message);
  }
  const written: Record<string, RawJson | boolean> = { stream };
  for (const [name, value] of givenMembers(fields))
    if (!GOVERNED.includes(name)) written[name] = new RawJson(serialise(value));
  return prepareRequest(approval, {
    route,
    fields: written,
    options: options as RequestDraft['options'],
  });
}

/** `JSON.stringify` that knows `RawJson` at any depth. */
function serialise(value: unknown): string {
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map(serialise).join()}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = givenMembers(value).map(([key, member]) => `${JSON.stringify(key)}:${serialise(member)}`);
  return `{${members.join()}}`;
}

function givenMembers(value: object): [string, unknown][] {
  return Object.entries(value).filter(([, member]) => member !== undefined);
}
