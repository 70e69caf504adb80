// Part of prompt version 1: the same evidence and budget must give the same requests for ever.
import type { CollectedFile } from '../evidence/evidence.ts';
import { defused, type Section, sectionBytes } from './prompt.ts';

/** A part shorter than this shows too little to judge, and a plan made of them would have no end. */
const MIN_PART_BYTES = 128;
const LONGEST_NUMBER = 999_999_999;
const NEWLINE = 0x0a;
/** Where a part best ends: before a hunk or a top-level definition, or else after any blank line. */
const SEAMS = [/^.*\n(?:\r?\n(?=\S)|(?=@@ ))/s, /^.*\n\r?\n/s];

// Vision models spend a fixed number of tokens on an image, or about one for each square of this side.
const IMAGE_PATCH_PIXELS = 28;
const MIN_IMAGE_TOKENS = 768;
const MAX_IMAGE_TOKENS = 4096;

function wholeSection({ path, raw, content }: CollectedFile): Section {
  if (content.kind === 'image') return { path, text: '', image: raw };
  const text = defused(content.text);
  return content.kind === 'diff' ? { path, text, change: content.change, lines: content.lines } : { path, text };
}

function imageTokens({ content }: CollectedFile): number {
  if (content.kind !== 'image') return 0;
  const patches = Math.ceil(content.width / IMAGE_PATCH_PIXELS) * Math.ceil(content.height / IMAGE_PATCH_PIXELS);
  return Math.min(MAX_IMAGE_TOKENS, Math.max(MIN_IMAGE_TOKENS, patches));
}

function partOverhead({ path, content }: CollectedFile): number {
  const change = content.kind === 'diff' ? content.change : undefined;
  const lines = { from: LONGEST_NUMBER, to: LONGEST_NUMBER };
  return sectionBytes({ path, text: '', change, part: LONGEST_NUMBER, lines });
}

/** The least room in which this file can be sent. */
export function roomNeeded(file: CollectedFile): number {
  return file.content.kind === 'image'
    ? sectionBytes(wholeSection(file)) + imageTokens(file)
    : partOverhead(file) + MIN_PART_BYTES;
}

/**
 * Fills requests of `room` tokens in path order, a UTF-8 byte counting as a token. A file is split only if no request
 * could hold it whole. Some models take one image a message, so a request holds at most one.
 */
export function pack(files: readonly CollectedFile[], room: number): Section[][] {
  const requests: Section[][] = [];
  let current: Section[] = [];
  let left = 0;
  const startRequest = (): void => {
    current = [];
    requests.push(current);
    left = room;
  };

  for (const file of files) {
    const whole = wholeSection(file);
    const cost = sectionBytes(whole) + imageTokens(file);
    if (cost <= room) {
      if (cost > left || (whole.image && current.some(({ image }) => image))) startRequest();
      current.push(whole);
      left -= cost;
      continue;
    }
    const overhead = partOverhead(file);
    const bytes = Buffer.from(whole.text);
    for (let start = 0, part = 1, line = 1; start < bytes.length; part++) {
      if (part > 1 || left < Math.max(room / 4, overhead + MIN_PART_BYTES)) startRequest();
      const piece = firstPiece(bytes.subarray(start), left - overhead);
      const text = piece.toString();
      const breaks = text.split('\n').length - 1;
      const lines = whole.change ? whole.lines : { from: line, to: line + breaks - Number(text.endsWith('\n')) };
      const section = { ...whole, text, part, lines };
      current.push(section);
      left -= sectionBytes(section);
      start += piece.length;
      line += breaks;
    }
  }
  return requests;
}

/** At most `limit` bytes, ending at a seam in their last third, or else with a line, or else with a character. */
function firstPiece(bytes: Buffer, limit: number): Buffer {
  if (bytes.length <= limit) return bytes;
  const tailStart = limit - Math.floor(limit / 3);
  const tail = bytes.toString('latin1', tailStart, limit);
  for (const seam of SEAMS) {
    const upToSeam = seam.exec(tail)?.[0];
    if (upToSeam) return bytes.subarray(0, tailStart + upToSeam.length);
  }
  const lineEnd = bytes.subarray(0, limit).lastIndexOf(NEWLINE);
  if (lineEnd >= 0) return bytes.subarray(0, lineEnd + 1);
  let end = limit;
  while (((bytes[end] as number) & 0xc0) === 0x80) end--;
  return bytes.subarray(0, end);
}
