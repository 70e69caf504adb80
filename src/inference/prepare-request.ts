import { localName } from '../ollama/model-name.ts';
import { canonicalJson, type Json } from '../proof/canonical-json.ts';
import { sha256 } from '../proof/sha256.ts';
import type { ModelAuthorization } from '../run/authorization.ts';
import type { DataOf, Route } from '../run/events.ts';

/** JSON text that goes into the body as it is, for a value whose key order matters. */
export class RawJson {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export interface RequestDraft {
  readonly route: Route;
  /** Top-level fields such as `messages`. The governed ones are added, and always win. */
  readonly fields: Readonly<Record<string, Json | RawJson | undefined>>;
  /** Sampling options, and a `num_ctx` or `num_predict` below the approved one. */
  readonly options: Readonly<Record<string, Json>> & { readonly num_ctx?: number; readonly num_predict?: number };
}

export interface PreparedRequest {
  readonly route: Route;
  /** The model's name as the body spells it. */
  readonly model: string;
  readonly body: Buffer;
  readonly sha256: string;
  readonly options: DataOf<'attempt.started@1'>['options'];
}

/** The sampling of reviews and tasks. */
export const REPEATABLE = { temperature: 0, seed: 1 } as const;

/** Serialises a body, once. This buffer is what is measured, hashed, sent and retried. */
export function prepareRequest({ model, execution, budget }: ModelAuthorization, draft: RequestDraft): PreparedRequest {
  const options = {
    num_gpu: 0,
    num_thread: execution.threads,
    num_ctx: draft.options.num_ctx ?? budget.contextTokens,
    num_predict: draft.options.num_predict ?? budget.outputTokens,
  };
  const name = localName(model.tag);
  // Spreading objects of so many shapes is several times slower.
  const fields: RequestDraft['fields'] = Object.assign({}, draft.fields, {
    model: name,
    options: Object.assign({}, draft.options, options),
    truncate: false,
    shift: false,
  });
  const members: string[] = [];
  for (const key of Object.keys(fields).sort()) {
    const value = fields[key];
    if (value !== undefined)
      members.push(`${JSON.stringify(key)}:${value instanceof RawJson ? value.text : canonicalJson(value)}`);
  }
  const body = Buffer.from(`{${members.join(',')}}`);
  return { route: draft.route, model: name, body, sha256: sha256(body), options };
}
