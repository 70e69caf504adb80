import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { imageMeta } from 'image-meta';
import { decodeText } from '../../proof/parse-json.ts';
import type { Content, OmissionReason } from './evidence.ts';

/** How much of a file `objectionToHead` needs, so that a large binary is never read whole. */
export const HEAD_BYTES = 8000;

const IMAGE_SIGNATURES = [Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.from('ffd8ff', 'hex')];

const isImage = (head: Buffer): boolean => IMAGE_SIGNATURES.some((mark) => mark.equals(head.subarray(0, mark.length)));

export function objectionToHead(head: Buffer, images: boolean): OmissionReason | undefined {
  if (isImage(head)) return images ? undefined : 'image';
  return head.includes(0) && !getBOMEncoding(head)?.startsWith('utf-16') ? 'binary' : undefined;
}

/** What a file is, from its bytes and never from its name, or why it cannot be evidence. */
export function classify(bytes: Buffer, images: boolean): Content | OmissionReason {
  return objectionToHead(bytes.subarray(0, HEAD_BYTES), images) ?? (isImage(bytes) ? asImage(bytes) : asText(bytes));
}

function asImage(data: Buffer): Content | OmissionReason {
  try {
    const { width, height } = imageMeta(data);
    return width && height ? { kind: 'image', width, height } : 'binary';
  } catch {
    return 'binary';
  }
}

function asText(bytes: Buffer): Content | OmissionReason {
  try {
    const text = decodeText(bytes);
    return text.includes('\0') ? 'binary' : { kind: 'text', text };
  } catch {
    return 'not-utf8';
  }
}
