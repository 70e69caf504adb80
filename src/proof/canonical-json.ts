import { configure } from 'safe-stable-stringify';
import { VouchlogError } from '../errors.ts';
import { sha256 } from './sha256.ts';

export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

/** The deepest nesting of arrays and objects that is read or written anywhere. */
export const MAX_DEPTH = 64;

const stringify = configure({ deterministic: true });

const fixedForms = new WeakMap<object, string>();

/** The RFC 8785 form of a value. Refuses whatever JSON would change or drop, except an `undefined` property. */
export function canonicalJson(value: unknown): string {
  const known = fixedForms.get(value as object);
  if (known !== undefined) return known;
  const fault = faultIn(value, 0);
  if (fault !== undefined) throw new VouchlogError('invalid-input', `Not JSON: $${fault}`);
  return stringify(value) as string;
}

/** Freezes a value all the way down, so that its canonical form is worked out once however often it is written. */
export function fixed<Value extends object>(value: Value): Value {
  fixedForms.set(value, canonicalJson(value));
  freeze(value);
  return value;
}

export function isFixed(value: object): boolean {
  return fixedForms.has(value);
}

function freeze(value: unknown): void {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
}

export function canonicalSha256(value: unknown): string {
  return sha256(canonicalJson(value));
}

function faultIn(value: unknown, depth: number): string | undefined {
  switch (typeof value) {
    case 'string':
      return value.isWellFormed() ? undefined : ' holds half of a surrogate pair';
    case 'number':
      return Number.isFinite(value) ? undefined : ` is ${value}`;
    case 'boolean':
      return undefined;
    case 'object':
      return value === null ? undefined : faultInContainer(value, depth + 1);
    default:
      return ` has the type ${typeof value}`;
  }
}

function faultInContainer(value: object, depth: number): string | undefined {
  if (depth > MAX_DEPTH) return ` is circular, or nested deeper than ${MAX_DEPTH} levels`;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const fault = faultIn(value[index], depth);
      if (fault !== undefined) return `[${index}]${fault}`;
    }
    return undefined;
  }
  const prototype = Object.getPrototypeOf(value);
  if (prototype !== Object.prototype && prototype !== null)
    return ` is a ${value.constructor?.name}, not a plain object`;
  for (const key in value) {
    if (!key.isWellFormed()) return ' has a key with half of a surrogate pair';
    const member = (value as Record<string, unknown>)[key];
    const fault = member === undefined ? undefined : faultIn(member, depth);
    if (fault !== undefined) return `.${key}${fault}`;
  }
  return undefined;
}
