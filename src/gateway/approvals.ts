import { VouchlogError } from '../errors.ts';
import { isCloudName } from '../ollama/model-name.ts';
import { approvesModel, type ModelAuthorization } from '../run/authorization.ts';
import { type AuthorizationInput, parseAuthorization, type ValidAuthorization } from '../run/parse-authorization.ts';
import { nameOr, Refused } from './refused.ts';

export interface Approval extends ValidAuthorization {
  readonly document: ModelAuthorization;
}

/** One authorization per model. The keys of a map, such as file names, are used in messages. */
export type Authorizations = readonly AuthorizationInput[] | ReadonlyMap<string, AuthorizationInput>;

/** The models that a gateway serves. Whether an approval still holds is for the rulebook to say, call by call. */
export class Approvals {
  readonly #byTag = new Map<string, Approval>();

  constructor(authorizations: Authorizations) {
    for (const [key, input] of authorizations.entries()) {
      const fail = (problem: string): never => {
        throw new VouchlogError(
          'invalid-input',
          `${typeof key === 'string' ? key : `authorizations[${key}]`}: ${problem}`,
        );
      };
      const parsed = parseAuthorization(input);
      if (!parsed.valid) throw fail([parsed.refusal.message, parsed.detail].filter(Boolean).join('. '));
      const { document } = parsed;
      if (!approvesModel(document)) throw fail('It approves a task only, and the gateway needs one for a model.');
      const tag = document.model.tag.toLowerCase();
      if (isCloudName(tag)) fail(`Ollama would forward ${tag} off this machine. Approve a local model.`);
      if (this.#byTag.has(tag)) fail(`${tag} already has an authorization. Give one per model.`);
      this.#byTag.set(tag, { ...parsed, document });
    }
    if (this.#byTag.size === 0)
      throw new VouchlogError('invalid-input', 'The gateway needs at least one authorization.');
  }

  get all(): Approval[] {
    return [...this.#byTag.values()];
  }

  /** Reads a name as Ollama does: in any letter case, and as `:latest` if it has no tag. Throws `Refused`. */
  for(model: string): Approval {
    const shown = nameOr('The model', model);
    if (isCloudName(model)) throw new Refused('model-not-local', `${shown} would run off this machine.`);
    const name = model.toLowerCase().replace(/:local$/, '');
    const approval = this.#byTag.get(/:[^/]*$/.test(name) ? name : `${name}:latest`);
    if (approval) return approval;
    const approved = this.all.map(({ document }) => document.model.tag).join(', ');
    throw new Refused('model-not-approved', `${shown} is not approved. This gateway serves ${approved}.`);
  }
}
