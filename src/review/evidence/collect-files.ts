import {
  closeSync,
  constants,
  type Dirent,
  existsSync,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  realpathSync,
  statSync,
} from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { VouchlogError } from '../../errors.ts';
import { sha256 } from '../../proof/sha256.ts';
import { type Approval, approvalOf, type Disclosure, isDependency } from './approval.ts';
import { classify, HEAD_BYTES, objectionToHead } from './classify.ts';
import { type CollectedFile, type Evidence, inPathOrder, type OmissionReason } from './evidence.ts';
import { gitignoreUnder, type IsIgnored } from './gitignore.ts';
import { notApproved, sizeGuard } from './refusals.ts';
import type { Root } from './root.ts';

type Reading = Omit<CollectedFile, 'path'> | OmissionReason;

// If the file is swapped after it was approved, a link fails to open and a pipe does not hang.
const PLAIN_FILE = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** The approved files at and under `paths`. Synchronous, which is several times quicker for many small files. */
export function collectFiles(
  root: Root,
  paths: readonly string[],
  disclosure: Disclosure,
  outputs: readonly string[],
): Evidence {
  const collection = new Collection(root, disclosure, outputs);
  for (const path of paths) {
    try {
      collection.addNamed(path);
    } catch (cause) {
      if (!(cause instanceof Error && 'syscall' in cause)) throw cause;
      throw new VouchlogError('unreadable-file', `Cannot read the evidence ${path}: ${cause.message}`, { cause });
    }
  }
  return collection.evidence();
}

class Collection {
  readonly #root: Root;
  readonly #images: boolean;
  readonly #approval: Approval;
  readonly #isIgnored: IsIgnored;
  readonly #outputs: ReadonlySet<string | undefined>;
  readonly #count = sizeGuard();
  readonly #head = Buffer.alloc(HEAD_BYTES);
  /** By real path, so that links and overlapping arguments see one reading. */
  readonly #readings = new Map<string, Reading>();
  readonly #files = new Map<string, CollectedFile>();
  readonly #omitted = new Map<string, OmissionReason>();

  constructor(root: Root, disclosure: Disclosure, outputs: readonly string[]) {
    this.#root = root;
    this.#images = disclosure.images;
    this.#approval = approvalOf(disclosure);
    this.#isIgnored = gitignoreUnder(root.real);
    this.#outputs = new Set(outputs.map((path) => root.pathOf(resolve(path))));
  }

  addNamed(given: string): void {
    const path = this.#root.named(given);
    const real = realpathSync.native(resolve(this.#root.real, path ?? given));
    if (path === undefined) throw notApproved(given, 'outside-root');
    const target = this.#root.pathOf(real);
    if (target === undefined) throw notApproved(given, 'symlink');
    const stats = statSync(real);
    if (stats.isDirectory()) {
      this.#walk(target);
      return;
    }
    const reading =
      (this.#outputs.has(target) ? 'output' : this.#approval.objection(path)) ??
      (this.#approval.objection(target) && 'symlink') ??
      (stats.isFile() ? this.#read(target) : 'special');
    if (typeof reading === 'string') throw notApproved(path, reading);
    this.#files.set(path, { path, ...reading });
  }

  evidence(): Evidence {
    const omissions = [...this.#omitted].map(([path, reason]) => ({ path, reason }));
    return {
      files: inPathOrder(this.#files.values()),
      omissions: inPathOrder(omissions.filter(({ path }) => !this.#files.has(path))),
      diff: null,
    };
  }

  #walk(folder: string): void {
    for (const entry of readdirSync(join(this.#root.real, folder), { withFileTypes: true })) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      const hidden = this.#hidden(path, entry.isDirectory());
      if (entry.isDirectory()) {
        if (hidden) this.#omitted.set(`${path}/`, hidden);
        else this.#walk(path);
        continue;
      }
      const reading = hidden ?? this.#approval.objection(path) ?? this.#readEntry(path, entry);
      if (typeof reading === 'string') this.#omitted.set(path, reading);
      else this.#files.set(path, { path, ...reading });
    }
  }

  /** Why a walk passes this entry by. */
  #hidden(path: string, isFolder: boolean): OmissionReason | undefined {
    const name = posix.basename(path);
    const absolute = join(this.#root.real, path);
    if (name.startsWith('.')) return 'dotfile';
    if (isDependency(name)) return 'dependency';
    if (name.includes('\ufffd') && !existsSync(absolute)) return 'not-utf8';
    if (this.#outputs.has(path)) return 'output';
    if (this.#isIgnored(absolute, isFolder)) return 'ignored';
    return isFolder && this.#approval.excludes(path) ? 'excluded' : undefined;
  }

  #readEntry(path: string, entry: Dirent): Reading {
    if (entry.isFile()) return this.#read(path);
    if (!entry.isSymbolicLink()) return 'special';
    const link = join(this.#root.real, path);
    const target = existsSync(link) && statSync(link).isFile() && this.#root.pathOf(realpathSync.native(link));
    return target && !this.#approval.objection(target) && this.#inSight(target, false) ? this.#read(target) : 'symlink';
  }

  /** A link may reach only what a walk from the root would. */
  #inSight(path: string, isFolder: boolean): boolean {
    return path === '.' || (!this.#hidden(path, isFolder) && this.#inSight(posix.dirname(path), true));
  }

  #read(target: string): Reading {
    const reading = this.#readings.get(target) ?? this.#readFromDisk(target);
    this.#readings.set(target, reading);
    return reading;
  }

  #readFromDisk(target: string): Reading {
    const file = openSync(join(this.#root.real, target), PLAIN_FILE);
    try {
      const stats = fstatSync(file);
      if (!stats.isFile()) return 'special';
      const head = this.#head.subarray(0, readSync(file, this.#head));
      const objection = objectionToHead(head, this.#images);
      if (objection) return objection;
      this.#count(target, stats.size);
      const bytes = Buffer.concat(head.length === stats.size ? [head] : [head, readFileSync(file)]);
      const content = classify(bytes, this.#images);
      return typeof content === 'string'
        ? content
        : { sha256: sha256(bytes), bytes: bytes.length, raw: bytes, content };
    } finally {
      closeSync(file);
    }
  }
}
