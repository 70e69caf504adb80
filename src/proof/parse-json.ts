import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { type ParseErrorCode, printParseErrorCode, visit } from 'jsonc-parser';
import { VouchlogError } from '../errors.ts';
import { type Json, MAX_DEPTH } from './canonical-json.ts';

/** `problem` and the position never quote the input, so they may be recorded; `message` may quote it. */
export class JsonError extends VouchlogError {
  /** What is wrong and where. */
  readonly problem: string;

  constructor(problem: string, quoted?: string) {
    super('invalid-input', quoted === undefined ? problem : `${problem}: ${quoted.slice(0, 80)}`);
    this.problem = problem;
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Text as people save it: UTF-8, or what a byte-order mark says (Windows PowerShell redirects as UTF-16). */
export function decodeText(bytes: Uint8Array): string {
  try {
    const marked = getBOMEncoding(bytes);
    return (marked ? new TextDecoder(marked, { fatal: true }) : utf8).decode(bytes);
  } catch {
    throw new JsonError('the text is not UTF-8; save it as UTF-8');
  }
}

export interface ParseOptions {
  /** Refuse a number that a double would round, such as a 64-bit id. */
  readonly exactNumbers?: boolean;
}

/** Finding a syntax error takes a second parse, by a far slower parser. */
const LONGEST_LOCATED = 4 * 2 ** 20;

/** Strict JSON: no duplicate keys, comments, trailing commas, deep nesting or huge keys. */
export function parseJson(input: string | Uint8Array, { exactNumbers = false }: ParseOptions = {}): Json {
  const text = typeof input === 'string' ? input : decodeText(input);
  try {
    const loss = lossIn(text, exactNumbers);
    const value = JSON.parse(text);
    if (loss) throw loss;
    return value;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const onError = (code: ParseErrorCode, offset: number): never => {
      throw errorAt(text, offset, `invalid JSON (${printParseErrorCode(code)})`);
    };
    if (text.length <= LONGEST_LOCATED) visit(text, { onError }, { disallowComments: true });
    throw new JsonError('invalid JSON');
  }
}

/** V8 hashes a longer string by its length alone, so many such keys would take quadratic time. */
const MAX_KEY_LENGTH = 16_000;

const STRUCTURE = /["[\]{}]/g;
const STRUCTURE_OR_NUMBER = /["[\]{}]|-?\d[\d.e+-]*/gi;
const COLON = /\s*:/y;

/** The first thing that `JSON.parse` would lose without a word, if the text is JSON. A limit throws at once. */
function lossIn(text: string, exactNumbers: boolean): JsonError | undefined {
  const scanner = exactNumbers ? STRUCTURE_OR_NUMBER : STRUCTURE;
  const open: (Set<string> | undefined)[] = [];
  let loss: JsonError | undefined;
  scanner.lastIndex = 0;
  for (let found = scanner.exec(text); found; found = scanner.exec(text)) {
    const { 0: token, index } = found;
    if (token === '"') {
      scanner.lastIndex = COLON.lastIndex = endOfString(text, index);
      if (!COLON.test(text)) continue;
      const written = text.slice(index, scanner.lastIndex);
      if (written.length - 2 > MAX_KEY_LENGTH)
        throw errorAt(text, index, `a JSON key of over ${MAX_KEY_LENGTH} characters`);
      const key: string = written.includes('\\') ? JSON.parse(written) : written.slice(1, -1);
      const keys = open.at(-1);
      if (keys?.has(key)) loss ??= errorAt(text, index, 'duplicate JSON key', JSON.stringify(key));
      keys?.add(key);
    } else if (token === '{' || token === '[') {
      if (open.push(token === '{' ? new Set() : undefined) > MAX_DEPTH)
        throw errorAt(text, index, `JSON nested deeper than ${MAX_DEPTH} levels`);
    } else if (token === '}' || token === ']') open.pop();
    else if (!isExact(token))
      loss ??= errorAt(text, index, 'a number that JSON cannot carry exactly (write it as a string)', token);
  }
  return loss;
}

/** Just past the string whose opening quote is at `start`. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text[before] === '\\') before--;
    if ((quote - before) % 2 === 1) return quote + 1;
  }
  return text.length;
}

function errorAt(text: string, offset: number, problem: string, quoted?: string): JsonError {
  const { line, column } = placeOf(text, offset);
  return new JsonError(`${problem} at line ${line}, column ${column}`, quoted);
}

/** Both count from 1. */
export function placeOf(text: string, offset: number): { line: number; column: number } {
  const lineEnd = /\r\n?|\n/g;
  let line = 1;
  let start = 0;
  for (; lineEnd.test(text) && lineEnd.lastIndex <= offset; line++) start = lineEnd.lastIndex;
  return { line, column: offset - start + 1 };
}

function isExact(written: string): boolean {
  const value = Number(written);
  const shortest = String(value);
  return Number.isFinite(value) && (shortest === written || digitsOf(shortest) === digitsOf(written));
}

/** The significant digits, so that `1.50`, `15e-1` and `1.5` compare equal. */
function digitsOf(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/e.*/i, '').replace('.', ''))?.[0] ?? '';
}
