import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, VouchlogError } from '../errors.ts';
import { sha256 } from '../proof/sha256.ts';
import type { DataOf } from '../run/events.ts';

const CHUNK_BYTES = 4 * 2 ** 20;
const MAX_MANIFEST_BYTES = 2 ** 20;

const layerSchema = z.object({ digest: z.string().regex(/^sha256:[0-9a-f]{64}$/), size: z.int().min(0) });
const manifestSchema = z.object({ config: layerSchema, layers: z.array(layerSchema) });

export interface StoredModel {
  readonly modelsDir: string;
  readonly manifest: Buffer | undefined;
}

export interface WeightsWatch {
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: (done: number, total: number) => void;
}

/** The manifest in an Ollama store whose SHA-256 is the approved digest. A folder that is no store is an error. */
export async function findManifest(modelsDir: string, digest: string): Promise<Buffer | undefined> {
  const folder = join(modelsDir, 'manifests');
  try {
    for (const name of await readdir(folder, { recursive: true })) {
      const stats = await stat(join(folder, name));
      const bytes = stats.isFile() && stats.size <= MAX_MANIFEST_BYTES && (await readFile(join(folder, name)));
      if (bytes && sha256(bytes) === digest) return bytes;
    }
    return undefined;
  } catch (cause) {
    const message = `Cannot read the models in ${modelsDir}: ${messageOf(cause)}. Name the folder that holds Ollama's manifests and blobs, usually ~/.ollama/models.`;
    throw new VouchlogError('unreadable-file', message, { cause });
  }
}

/** Ollama loads a blob without hashing it, so only this shows that the layers are the ones the digest names. */
export async function checkWeights(
  { modelsDir, manifest }: StoredModel,
  { signal, onProgress }: WeightsWatch,
): Promise<DataOf<'weights.checked@1'>> {
  const parsed = manifest && manifestSchema.safeParse(JSON.parse(manifest.toString())).data;
  if (!parsed) return { bytes: 0, mismatch: 'No manifest in the models folder has the approved digest.' };
  const layers = [parsed.config, ...parsed.layers];
  const total = layers.reduce((sum, { size }) => sum + size, 0);
  let bytes = 0;
  for (const { digest } of layers) {
    const path = join(modelsDir, 'blobs', digest.replace(':', '-'));
    const hash = createHash('sha256');
    try {
      for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES, signal })) {
        hash.update(chunk);
        bytes += chunk.length;
        onProgress?.(bytes, total);
      }
    } catch (error) {
      return { bytes, mismatch: `The layer ${digest} cannot be read (${(error as NodeJS.ErrnoException).code}).` };
    }
    const found = `sha256:${hash.digest('hex')}`;
    if (found !== digest) {
      return { bytes, mismatch: `The layer ${digest} hashes to ${found} on disk. Restore the model from its source.` };
    }
  }
  return { bytes, mismatch: null };
}
