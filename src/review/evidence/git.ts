import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf, VouchlogError } from '../../errors.ts';
import { findProgram } from '../../find-program.ts';

export interface TreeEntry {
  /** From the top of the repository. */
  readonly path: string;
  readonly mode: string;
  readonly object: string;
}

/** One side is missing where a file was added or deleted. */
export interface TreeChange {
  readonly before?: TreeEntry | undefined;
  readonly after?: TreeEntry | undefined;
}

// Spelled out wherever git would otherwise ask the user's configuration.
const RAW_CHANGES = ['-r', '-z', '--raw', '--no-abbrev', '--find-renames=50%', '-l1000', '--ignore-submodules=none'];
const RAW_CHANGE = /:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|[A-Z])\0([^\0]+)\0/g;

/** Plumbing only, and only for commits, trees and blobs: no driver, filter or attribute has a say. */
export class Git {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Where the folder lies in its repository: '' at the top, otherwise with a final slash. */
  async prefix(): Promise<string> {
    return this.#line(['rev-parse', '--show-prefix'], `A change is read from git, and that failed in ${this.#folder}`);
  }

  /** The commit at which `head` left `base`, as a pull request compares them, and `head` itself. */
  async commits(baseName: string, headName: string): Promise<{ base: string; head: string }> {
    const [tip, head] = [await this.#commit(baseName), await this.#commit(headName)];
    const advice = `${baseName} and ${headName} share no commit. In a shallow clone, fetch more history`;
    return { base: await this.#line(['merge-base', tip, head], advice), head };
  }

  async changes(base: string, head: string): Promise<TreeChange[]> {
    const raw = await this.#run(['diff-tree', ...RAW_CHANGES, base, head], 'Cannot compare the two commits');
    const side = (path = '', mode = '', object = ''): TreeEntry | undefined =>
      mode === '000000' ? undefined : { path, mode, object };
    return [...raw.toString().matchAll(RAW_CHANGE)].map(([, oldMode, newMode, oldId, newId, oldPath, path]) => ({
      before: side(oldPath ?? path, oldMode, oldId),
      after: side(path, newMode, newId),
    }));
  }

  /** The files that git tracks in the folder, whatever a .gitignore says, as paths from it. */
  async tracked(): Promise<string[]> {
    return this.#paths(['ls-files', '-z'], 'Cannot list the files in git');
  }

  /** The files in the folder that are new or differ from HEAD, as paths from it. */
  async uncommitted(): Promise<string[]> {
    const status = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '.'];
    const lead = 'XY '.length + (await this.prefix()).length;
    return (await this.#paths(status, 'Cannot compare the files with HEAD')).map((line) => line.slice(lead));
  }

  async #paths(args: readonly string[], failure: string): Promise<string[]> {
    return (await this.#run(args, failure)).toString().split('\0').slice(0, -1);
  }

  async sizes(objects: readonly string[]): Promise<number[]> {
    const lines = (await this.#catFile('--batch-check=%(objectsize)', objects)).toString().split('\n');
    const missing = lines.find((line) => line.endsWith(' missing'));
    if (missing) throw new VouchlogError('unreadable-file', `The git object ${missing}. Fetch the commits again.`);
    return lines.slice(0, objects.length).map(Number);
  }

  async blobs(objects: readonly string[]): Promise<Map<string, Buffer>> {
    const output = await this.#catFile('--batch=%(objectsize)', objects);
    const blobs = new Map<string, Buffer>();
    let at = 0;
    for (const object of objects) {
      const start = output.indexOf('\n', at) + 1;
      const end = start + Number(output.toString('latin1', at, start));
      blobs.set(object, output.subarray(start, end));
      at = end + 1;
    }
    return blobs;
  }

  #catFile(format: string, objects: readonly string[]): Promise<Buffer> {
    return this.#run(
      ['cat-file', '--buffer', format],
      'Cannot read the change',
      objects.map((id) => `${id}\n`).join(''),
    );
  }

  #commit(name: string): Promise<string> {
    const advice = `git knows no commit "${name}". Check the name, or fetch it first`;
    return this.#line(['rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`], advice);
  }

  async #line(args: readonly string[], failure: string): Promise<string> {
    return (await this.#run(args, failure)).toString().replace(/\n$/, '');
  }

  async #run(args: readonly string[], failure: string, input = ''): Promise<Buffer> {
    const program = await findProgram('git');
    if (!program) throw new VouchlogError('invalid-input', 'Reviewing a change needs git, and it is not on the PATH.');
    const running = promisify(execFile)(program, ['--no-replace-objects', '-c', 'core.fsmonitor=', ...args], {
      cwd: this.#folder,
      encoding: 'buffer',
      maxBuffer: Number.POSITIVE_INFINITY,
    });
    running.child.stdin?.on('error', () => {}).end(input);
    try {
      return (await running).stdout;
    } catch (cause) {
      const said = String((cause as { stderr?: Buffer }).stderr ?? messageOf(cause)).trim();
      throw new VouchlogError('invalid-input', said ? `${failure}: ${said}` : `${failure}.`, { cause });
    }
  }
}
