import { MAX_DEPTH } from './canonical-json.ts';

// Recognises RFC 8785 text without building its value, which is several times quicker than parsing and writing it again.

/** A string with exactly the escapes that the canonical form uses. */
export const CANONICAL_STRING = String.raw`"[^"\\\x00-\x1f]*(?:\\(?:["\\bfnrt]|u00(?:0[0-7bef]|1[0-9a-f]))[^"\\\x00-\x1f]*)*"`;

const STRING = new RegExp(CANONICAL_STRING, 'y');
const PLAIN_SCALAR = /(?:true|false|null|0|-?[1-9]\d{0,14})(?![\d.e])/y;
const NUMBER = /-?\d[\d.e+-]*/y;
const [QUOTE, COMMA, COLON, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [34, 44, 58, 91, 93, 123, 125];

function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** The value of a canonical string, given with its quotes. */
export function unquoted(literal: string): string {
  return literal.includes('\\') ? JSON.parse(literal) : literal.slice(1, -1);
}

/** Where the canonical JSON value that starts at `at` ends; -1 if there is none. `text` must be well-formed Unicode. */
export function canonicalEnd(text: string, at: number, depth = 1): number {
  const first = text.charCodeAt(at);
  if (first === QUOTE) return endOf(STRING, text, at);
  if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) return scalarEnd(text, at);
  if (depth > MAX_DEPTH) return -1;
  const close = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
  if (text.charCodeAt(at + 1) === close) return at + 2;
  let previous: string | undefined;
  do {
    at++;
    if (first === OPEN_OBJECT) {
      const end = endOf(STRING, text, at);
      if (end < 0 || text.charCodeAt(end) !== COLON) return -1;
      const key = unquoted(text.slice(at, end));
      if (previous !== undefined && key <= previous) return -1;
      previous = key;
      at = end + 1;
    }
    at = canonicalEnd(text, at, depth + 1);
    if (at < 0) return -1;
  } while (text.charCodeAt(at) === COMMA);
  return text.charCodeAt(at) === close ? at + 1 : -1;
}

function scalarEnd(text: string, at: number): number {
  const plain = endOf(PLAIN_SCALAR, text, at);
  if (plain >= 0) return plain;
  const end = endOf(NUMBER, text, at);
  const written = text.slice(at, end);
  return end >= 0 && String(Number(written)) === written ? end : -1;
}
