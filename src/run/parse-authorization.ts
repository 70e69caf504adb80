import type * as z from 'zod';
import { canonicalJson } from '../proof/canonical-json.ts';
import { JsonError, parseJson } from '../proof/parse-json.ts';
import { sha256 } from '../proof/sha256.ts';
import { type Authorization, modelAuthorizationSchema, taskAuthorizationSchema } from './authorization.ts';
import { type Refusal, type RefusalCode, refusal } from './refusal.ts';

/** Its canonical form must fit in one leaf, with room to spare. */
const MAX_AUTHORIZATION_BYTES = 48_000;
const MAX_FILE_BYTES = 1024 * 1024;
const MAX_ISSUES_NAMED = 8;

export interface ValidAuthorization {
  readonly valid: true;
  readonly id: string;
  readonly document: Authorization;
}

/** The wrong file may hold secrets, so only `detail`, which is never recorded, may quote it. */
export interface InvalidAuthorization {
  readonly valid: false;
  readonly sha256: string;
  readonly bytes: number;
  readonly refusal: Refusal;
  readonly detail: string | undefined;
}

export type ParsedAuthorization = ValidAuthorization | InvalidAuthorization;

/** The bytes or text of an authorization file, or the document itself. */
export type AuthorizationInput = Uint8Array | string | object;

export function parseAuthorization(input: AuthorizationInput): ParsedAuthorization {
  const source = typeof input === 'string' || input instanceof Uint8Array ? input : canonicalJson(input);
  const bytes = Buffer.byteLength(source);
  const invalid = (code: RefusalCode, cause: string, detail?: string): InvalidAuthorization => ({
    valid: false,
    sha256: sha256(source),
    bytes,
    refusal: refusal(code, 'authorization', `The authorization is not valid: ${cause}`),
    detail,
  });
  if (bytes > MAX_FILE_BYTES) return invalid('authorization-invalid', `it is larger than ${MAX_FILE_BYTES} bytes`);

  let value: unknown;
  try {
    value = parseJson(source);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    return invalid('authorization-invalid', error.problem, error.message === error.problem ? undefined : error.message);
  }

  const parsed = schemaFor(value).safeParse(value, { reportInput: true });
  if (!parsed.success) {
    const { issues } = parsed.error;
    const unknown = issues.flatMap((issue) =>
      issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key].join('.')) : [],
    );
    return invalid(
      issues.every(({ path }) => path[0] === 'execution') ? 'execution-policy-invalid' : 'authorization-invalid',
      issues.slice(0, MAX_ISSUES_NAMED).map(describe).join('; '),
      unknown.length > 0 ? `Unknown fields: ${unknown.slice(0, MAX_ISSUES_NAMED).join(', ')}` : undefined,
    );
  }

  const canonical = canonicalJson(parsed.data);
  if (Buffer.byteLength(canonical) > MAX_AUTHORIZATION_BYTES) {
    return invalid('authorization-invalid', `it is longer than ${MAX_AUTHORIZATION_BYTES} bytes without white space`);
  }
  return { valid: true, id: sha256(canonical), document: parsed.data };
}

/** Chosen ahead of parsing, because a failed union cannot say which field is wrong. */
function schemaFor(value: unknown): z.ZodType<Authorization> {
  const keys = Object.keys(value ?? {});
  const modelKeys = ['model', 'execution', 'budget', 'lifecycle', 'disclosure'];
  const taskOnly = keys.includes('task') && !keys.some((key) => modelKeys.includes(key));
  return taskOnly ? taskAuthorizationSchema : modelAuthorizationSchema;
}

function describe(issue: z.core.$ZodIssue): string {
  const place = issue.path.join('.') || 'the document';
  if (issue.code === 'unrecognized_keys') return `${place} has a field that is not allowed`;
  if (issue.input === undefined) return `${place} is missing`;
  return `${place}: ${issue.message.replace(/^Invalid \w+: /, '')}`;
}
