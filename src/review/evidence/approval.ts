import picomatch from 'picomatch';
import type { OmissionReason } from './evidence.ts';

export interface Disclosure {
  readonly include: readonly string[];
  readonly exclude?: readonly string[] | undefined;
  readonly images: boolean;
}

export interface Approval {
  excludes(path: string): boolean;
  /** Why this path may not leave, if it may not. */
  objection(path: string): OmissionReason | undefined;
}

// Without the `s` flag, a line break in a name would slip past an exclusion.
const GLOB = { flags: 's', nonegate: true, windows: false };

export function approvalOf({ include, exclude = [] }: Disclosure): Approval {
  // In a plain list of alternatives, `!secret/**` would approve everything else.
  const negated = include.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const wanted = include.filter((glob) => !glob.startsWith('!')).map(withLiteralFolders);
  const includes = picomatch(wanted, GLOB);
  const includesWithDots = picomatch(wanted, { ...GLOB, dot: true });
  const unwanted = [...exclude, ...negated].flatMap((glob) => [glob, glob.replaceAll('\\', '/')]);
  const excludes = picomatch(unwanted.flatMap(widened).map(withLiteralFolders), { ...GLOB, flags: 'si', dot: true });
  return {
    excludes: (path) => excludes(path),
    objection(path) {
      if (excludes(path)) return 'excluded';
      if (includes(path)) return undefined;
      return includesWithDots(path) ? 'dotfile' : 'not-approved';
    },
  };
}

/** picomatch would read the folders `(admin)` and `[...slug]` as a group and a class, and so never match them. */
function withLiteralFolders(glob: string): string {
  return glob.replace(/(?<![?*+@!\\])\([^()]*\)|\[+\.\.\.[\w-]+\]+/g, (name) => name.replace(/[()[\]]/g, '\\$&'));
}

/** An exclusion reads as in .gitignore: a bare name holds at any depth, and a folder covers what it holds. */
function widened(glob: string): string[] {
  const bare = glob.replace(/\/$/, '');
  const anchored = bare.includes('/') ? bare.replace(/^\.?\//, '') : `**/${bare}`;
  return [anchored, `${anchored}/**`];
}

/** The folders that are left out unless the user names them or something inside them. */
export function isDependency(path: string): boolean {
  return path.split('/').includes('node_modules');
}
