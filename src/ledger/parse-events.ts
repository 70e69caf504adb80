import { hasCode, VouchlogError } from '../errors.ts';
import { inline } from '../inline.ts';
import { decodeText, parseJson, placeOf } from '../proof/parse-json.ts';
import { MAX_LEAF_BYTES } from './leaf.ts';
import type { NewEvent } from './recorder.ts';

const MAX_EVENTS = 1_000_000;
/** Far more than a leaf needs, however it is spaced or escaped. Parsing takes up to twenty times a line's size. */
const MAX_LINE_LENGTH = 2 ** 20;

const refusal = (cause: string): VouchlogError => new VouchlogError('invalid-input', `Nothing was appended: ${cause}`);

/** Reads one JSON value a line. Whether each is an event is for `append` to say. */
export function parseEvents(bytes: Uint8Array): NewEvent[] {
  const input = decodeText(bytes);
  const events: unknown[] = [];
  // White space includes the byte-order mark of a file that was joined to another.
  for (const { 0: line, index } of input.matchAll(/\S[^\r\n]*/g)) {
    if (events.length === MAX_EVENTS) throw refusal(`there are over ${MAX_EVENTS} events. Append them in parts.`);
    if (line.length > MAX_LINE_LENGTH)
      throw refusal(
        `line ${placeOf(input, index).line} has ${line.length} characters, and an event may take ${MAX_LEAF_BYTES} bytes.`,
      );
    try {
      events.push(parseJson(line.trimEnd(), { exactNumbers: true }));
    } catch (error) {
      if (!hasCode(error, 'invalid-input')) throw error;
      const cause = error.message.replace(
        / at line 1, column (\d+)/,
        (_, column) =>
          ` at line ${placeOf(input, index).line}, near \`${inline(line.slice(Math.max(0, column - 20), Number(column) + 20))}\``,
      );
      throw refusal(`${cause}. Expected one {"type","data"} object on each line.`);
    }
  }
  return events as NewEvent[];
}
