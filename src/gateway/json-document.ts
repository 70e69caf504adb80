import { findNodeAtLocation, type JSONPath, type Node, parseTree } from 'jsonc-parser';
import { RawJson } from '../inference/prepare-request.ts';
import { decodeText, JsonError, parseJson } from '../proof/parse-json.ts';
import { Refused } from './refused.ts';

/** Room for the token ids of a very long `context`. Checking many more would hold up every other call. */
export const MAX_VALUES = 500_000;

/** A caller's JSON, parsed strictly. Throws `Refused`, naming it as `subject`. */
export class JsonDocument {
  readonly value: unknown;
  readonly #text: string;
  #tree: Node | undefined;

  constructor(input: string | Uint8Array, subject: string) {
    try {
      this.#text = typeof input === 'string' ? input : decodeText(input);
      this.value = parseJson(this.#text);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      throw new Refused('request-invalid', `${subject} cannot be read: ${error.problem}.`);
    }
    const values = countValues(this.value);
    if (values > MAX_VALUES)
      throw new Refused(
        'budget-exceeded',
        `${subject} has ${values} JSON values, and the limit is ${MAX_VALUES}.`,
        413,
      );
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
    return new RawJson(this.#compact(findNodeAtLocation(this.#tree, path) as Node));
  }

  #compact({ type, value, offset, length, children = [] }: Node): string {
    const parts = children.map((child) => this.#compact(child));
    if (type === 'object') return `{${parts}}`;
    if (type === 'array') return `[${parts}]`;
    if (type === 'property') return parts.join(':');
    return type === 'number' ? this.#text.slice(offset, offset + length) : JSON.stringify(value);
  }
}

function countValues(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce((count: number, member) => count + countValues(member), 1);
}
