import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { type Receipt, receiptSchema } from '../../run/receipt-schema.ts';
import { difference, type Failure } from './failure.ts';

export interface Expectation {
  readonly keys: readonly string[];
  readonly value: unknown;
}

/** Holds the path against the receipt's schema, so that a typing error can never pass, whatever the runs are. */
export function expectationOf(path: string, value: unknown): Expectation | Failure {
  const rest = path
    .replace(/\[(\d+|\*)\]/g, '.$1')
    .replace(/^\$?\./, '')
    .split('.');
  const keys: string[] = [];
  for (let schema: z.core.$ZodType = receiptSchema; rest.length > 0; ) {
    while (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional) schema = schema.unwrap();
    // The key of a label may itself hold dots.
    const key = rest.splice(0, schema instanceof z.ZodRecord ? rest.length : 1).join('.');
    const next = member(schema, key);
    if (!next) {
      const message = `No receipt can have ${path}: ${keys.join('.') || 'a receipt'} has ${choicesIn(schema)}.`;
      return { check: 'expect', message, field: path, expected: value };
    }
    keys.push(key);
    schema = next;
  }
  return { keys, value };
}

function member(schema: z.core.$ZodType, key: string): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodObject) return Object.hasOwn(schema.shape, key) ? schema.shape[key] : undefined;
  if (schema instanceof z.ZodRecord) return schema.valueType;
  if (!(schema instanceof z.ZodArray)) return undefined;
  if (key === 'length') return z.int();
  return /^(?:\d+|\*)$/.test(key) ? schema.element : undefined;
}

function choicesIn(schema: z.core.$ZodType): string {
  if (schema instanceof z.ZodObject) return Object.keys(schema.shape).join(', ');
  return schema instanceof z.ZodArray ? 'positions from 0, * for all of them, and length' : 'no fields';
}

export function unmet({ keys, value }: Expectation, receipt: Receipt): Failure[] {
  return valuesAt(receipt, keys, [])
    .filter(([, actual]) => actual === undefined || !isDeepStrictEqual(plain(actual), meant(value, actual)))
    .map(([field, actual]) => difference('expect', field, meant(value, actual), actual));
}

/** `*` over an empty list gives one absent value: nothing may hold merely because there is nothing to check. */
function valuesAt(value: unknown, [key, ...rest]: readonly string[], way: string[]): [field: string, value: unknown][] {
  if (key === undefined) return [[way.join('.'), value]];
  if (key === '*' && Array.isArray(value) && value.length > 0)
    return value.flatMap((element, index) => valuesAt(element, rest, [...way, String(index)]));
  const has = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
  return valuesAt(has ? (value as Record<string, unknown>)[key] : undefined, rest, [...way, key]);
}

const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

/** A command line has only text: it stays text where the receipt holds a string, and is JSON elsewhere. */
function meant(expected: unknown, actual: unknown): unknown {
  if (typeof expected !== 'string' || expected === actual) return expected;
  try {
    const value = JSON.parse(expected);
    return typeof actual === 'string' && typeof value !== 'string' ? expected : value;
  } catch {
    return expected;
  }
}
