import type { Hash } from '../proof/merkle.ts';
import type { Seal } from '../proof/seal.ts';
import type { Control } from './control.ts';
import type { SealedEvent } from './leaf.ts';

export interface ScanOptions {
  /** The first seq. Default: 0. */
  readonly from?: number;
  /** The seq to stop before. Default: the seal's size. */
  readonly to?: number;
  /** Only events whose stream starts with this. The others are hashed, but not parsed. */
  readonly streamPrefix?: string;
  readonly newestFirst?: boolean;
}

/**
 * History as one trusted seal fixes it. Whatever it returns has been proven against that seal; otherwise it throws
 * `integrity-broken`. A ledger and a bundle both offer it.
 */
export interface SealedView {
  readonly seal: Seal;
  /** `control.key` signed the seal. `control.revocations` is complete up to the seal. */
  readonly control: Pick<Control, 'origin' | 'key' | 'keys' | 'revocations'>;
  /** A stream's events, gap-free from version 1. Only a scan can show that none follows the last. */
  stream(name: string): Promise<SealedEvent[]>;
  /** Up to `limit` streams whose names start with a prefix. A hint from an index: it proves nothing. */
  streamNames(prefix: string, limit: number): Promise<string[]>;
  /** Every event in a range, with none left out, in batches that are never empty. */
  scan(options?: ScanOptions): AsyncIterable<readonly SealedEvent[]>;
  inclusionProof(seq: number): Promise<Hash[]>;
  /** Retained bytes, checked against their hash; undefined if they were never kept, or are gone. */
  content(run: string, sha256: string): Promise<Uint8Array | undefined>;
}

/** What a reading function needs: a ledger, opened either way, or a bundle. */
export interface SealedSource {
  /** History as of now. A view holds no lock, and is good until its source is closed. */
  view(): Promise<SealedView>;
}
