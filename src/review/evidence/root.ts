import { existsSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { messageOf, VouchlogError } from '../../errors.ts';

/** The folder that globs and recorded paths are relative to. */
export class Root {
  /** With every link resolved. */
  readonly real: string;
  readonly #given: string;

  constructor(folder = '.') {
    this.#given = resolve(folder);
    try {
      this.real = realpathSync.native(folder);
      if (!statSync(this.real).isDirectory()) throw new Error('it is not a folder');
    } catch (cause) {
      throw new VouchlogError('unreadable-file', `Cannot use ${folder} as the root: ${messageOf(cause)}`, { cause });
    }
  }

  /** The recorded form of an absolute path: '' for the root itself, undefined outside it. */
  pathOf(absolute: string): string | undefined {
    return within(this.real, absolute) ?? within(this.#given, absolute);
  }

  /** The recorded form of a path that the user gave: from the root, or as the shell completed it. */
  named(path: string): string | undefined {
    const fromRoot = resolve(this.real, path);
    if (existsSync(fromRoot)) return this.pathOf(fromRoot);
    return this.pathOf(resolve(path)) ?? this.pathOf(fromRoot);
  }
}

function within(folder: string, absolute: string): string | undefined {
  const parts = relative(folder, absolute).split(sep);
  return parts[0] === '..' || isAbsolute(parts.join(sep)) ? undefined : parts.join('/');
}
