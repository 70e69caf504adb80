import type { EvidenceFile, Fact } from '../run/events.ts';

/** Leaves room in a 65,535-byte leaf for its envelope. */
const LIST_BYTES = 60_000;

/** The evidence manifest, over as many events as it needs. */
export function evidenceListed(files: readonly EvidenceFile[], omitted: Readonly<Record<string, number>>): Fact[] {
  const manifest = files.map(({ path, sha256, bytes, deleted }) => ({
    path,
    sha256,
    bytes,
    ...(deleted && { deleted }),
  }));
  return leafSized(manifest).map((part, index) => ({
    type: 'evidence.listed@1',
    data: { files: part, omitted: index === 0 ? omitted : {} },
  }));
}

/** The hashes of the requests to come, in order. `images` says that one of them carries an image. */
export function requestsPlanned(requests: readonly { readonly sha256: string }[], images: boolean): Fact[] {
  if (requests.length === 0) return [];
  return leafSized(requests.map(({ sha256 }) => sha256)).map((part) => ({
    type: 'requests.planned@1',
    data: { requests: part, images },
  }));
}

function leafSized<Item>(items: readonly Item[]): Item[][] {
  let part: Item[] = [];
  const parts = [part];
  let bytes = 0;
  for (const item of items) {
    const size = Buffer.byteLength(JSON.stringify(item)) + 1;
    if (bytes + size > LIST_BYTES) {
      part = [];
      parts.push(part);
      bytes = 0;
    }
    part.push(item);
    bytes += size;
  }
  return parts;
}
