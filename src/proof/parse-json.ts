import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { printParseErrorCode, visit } from 'jsonc-parser';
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

/** Text as people save it: UTF-8, or what a byte-order mark says (Windows PowerShell redirects as UTF-16). */
export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new JsonError('the text is not UTF-8; save it as UTF-8');
  }
}

export interface ParseOptions {
  /** Refuse a number that a double would round, such as a 64-bit id. */
  readonly exactNumbers?: boolean;
}

/** Strict JSON: no duplicate keys, comments, trailing commas or deep nesting. */
export function parseJson(input: string | Uint8Array, { exactNumbers = false }: ParseOptions = {}): Json {
  const text = typeof input === 'string' ? input : decodeText(input);
  const open: Set<string>[] = [];
  const fail = (problem: string, line: number, column: number, quoted?: string): never => {
    throw new JsonError(`${problem} at line ${line + 1}, column ${column + 1}`, quoted);
  };
  const enter = (_offset: number, _length: number, line: number, column: number): void => {
    if (open.push(new Set()) > MAX_DEPTH) fail(`JSON nested deeper than ${MAX_DEPTH} levels`, line, column);
  };
  const leave = (): void => void open.pop();
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty(key, _offset, _length, line, column) {
        const keys = open.at(-1);
        if (keys?.has(key)) fail('duplicate JSON key', line, column, JSON.stringify(key));
        keys?.add(key);
      },
      onLiteralValue(value, offset, length, line, column) {
        if (!exactNumbers || typeof value !== 'number') return;
        const written = text.slice(offset, offset + length);
        if (!Number.isFinite(value) || digitsOf(written) !== digitsOf(String(value)))
          fail('a number that JSON cannot carry exactly (write it as a string)', line, column, written);
      },
      onError: (code, _offset, _length, line, column) =>
        fail(`invalid JSON (${printParseErrorCode(code)})`, line, column),
    },
    { disallowComments: true },
  );
  return JSON.parse(text);
}

/** The significant digits, so that `1.50`, `15e-1` and `1.5` compare equal. */
function digitsOf(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/e.*/i, '').replace('.', ''))?.[0] ?? '';
}
