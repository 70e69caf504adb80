import { hasCode, VouchlogError } from '../errors.ts';
import { inline } from '../inline.ts';
import { decodeText, parseJson } from '../proof/parse-json.ts';
import type { NewEvent } from './recorder.ts';

/** Reads one JSON value a line. Whether each is an event is for `append` to say. */
export function parseEvents(bytes: Uint8Array): NewEvent[] {
  const events: unknown[] = [];
  for (const [index, line] of decodeText(bytes)
    .split(/\r\n?|\n/)
    .entries()) {
    // Trimming also drops the byte-order mark of a file that was joined to another.
    const text = line.trim();
    try {
      if (text !== '') events.push(parseJson(text, { exactNumbers: true }));
    } catch (error) {
      if (!hasCode(error, 'invalid-input')) throw error;
      const cause = error.message.replace(
        / at line 1, column (\d+)/,
        (_, column) =>
          ` at line ${index + 1}, near \`${inline(text.slice(Math.max(0, column - 20), Number(column) + 20))}\``,
      );
      throw new VouchlogError(
        'invalid-input',
        `Nothing was appended: ${cause}. Expected one {"type","data"} object on each line.`,
      );
    }
  }
  return events as NewEvent[];
}
