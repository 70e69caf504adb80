import { type JSONPath, type Node, parseTree } from 'jsonc-parser';
import { RawJson } from '../inference/prepare-request.ts';
import { decodeText, endOfString, JsonError, parseJson } from '../proof/parse-json.ts';
import { Refused } from './refused.ts';

/** Room for the token ids of a very long `context`. Checking many more would hold up every other call. */
export const MAX_VALUES = 500_000;

/** A caller's JSON, parsed strictly. Throws `Refused`, naming it as `subject`. */
export class JsonDocument {
  readonly value: unknown;
  readonly #text: string;
  /** How many more values the request may hold. */
  readonly #room: { values: number };
  #tree: Node | undefined;
  /** Searching an object's keys anew for each of many tool calls would take minutes. */
  readonly #members = new Map<Node, Map<string, Node | undefined>>();

  /** JSON text inside a string of another document is read `within` it, and shares its limit. */
  constructor(input: string | Uint8Array, subject: string, within?: JsonDocument) {
    this.#room = within ? within.#room : { values: MAX_VALUES };
    try {
      this.#text = typeof input === 'string' ? input : decodeText(input);
      this.#room.values -= countValues(this.#text, this.#room.values);
      if (this.#room.values < 0)
        throw new Refused('budget-exceeded', `The request is over the limit of ${MAX_VALUES} JSON values.`, 413);
      this.value = parseJson(this.#text);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      throw new Refused('request-invalid', `${subject} cannot be read: ${error.problem}.`);
    }
  }

  /**
   * The value at `path`, unless it is absent or null, with its keys in the caller's order and its numbers as written.
   * Key order in a schema sets the order of generation, and a JavaScript object would move "2" ahead of "b".
   */
  asWritten(...path: JSONPath): RawJson | undefined {
    // Most requests have no such value, and are spared the second parse.
    const value = path.reduce((parent, key) => (parent as Record<string, unknown> | undefined)?.[key], this.value);
    if (value === undefined || value === null) return undefined;
    this.#tree ??= parseTree(this.#text) as Node;
    return new RawJson(this.#compact(path.reduce((node, key) => this.#child(node, key) as Node, this.#tree)));
  }

  #child(parent: Node, key: string | number): Node | undefined {
    const { children = [] } = parent;
    if (typeof key === 'number') return children[key];
    if (!this.#members.has(parent))
      this.#members.set(parent, new Map(children.map(({ children: [name, value] = [] }) => [name?.value, value])));
    return this.#members.get(parent)?.get(key);
  }

  #compact({ type, value, offset, length, children = [] }: Node): string {
    const parts = children.map((child) => this.#compact(child));
    if (type === 'object') return `{${parts}}`;
    if (type === 'array') return `[${parts}]`;
    if (type === 'property') return parts.join(':');
    return type === 'number' ? this.#text.slice(offset, offset + length) : JSON.stringify(value);
  }
}

/** Counts without building anything, and stops once past `limit`: parsing millions of values takes seconds. */
export function countValues(text: string, limit: number): number {
  const scanner = /"|,|\[(?!\s*\])|\{(?!\s*\})/g;
  let count = 1;
  while (count <= limit && scanner.test(text)) {
    if (text[scanner.lastIndex - 1] === '"') scanner.lastIndex = endOfString(text, scanner.lastIndex - 1);
    else count++;
  }
  return count;
}
