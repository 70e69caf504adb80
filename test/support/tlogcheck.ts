import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from './cli.ts';
import { needs } from './needs.ts';
import { needsShared, sharedPath } from './vectors.ts';

export const needsTlogcheck = () => ({ skip: needsShared('tools/tlogcheck').skip || needs('go').skip });

let program: string | undefined;

function build() {
  const built = join(tempDir(), 'tlogcheck');
  execFileSync('go', ['build', '-o', built, sharedPath('tools/tlogcheck/main.go')], {
    env: { ...process.env, GO111MODULE: 'off', GOPATH: '/usr/share/gocode', GOPROXY: 'off' },
  });
  return built;
}

/** Asks Go's own sumdb code. Each text stands for a file. True if it verifies, false if not; anything else throws. */
export function tlogcheck(mode: 'root' | 'proof' | 'consistency', key: string, ...texts: string[]): boolean {
  program ??= build();
  const dir = tempDir();
  const files = texts.map((text, index) => {
    writeFileSync(join(dir, String(index)), text);
    return join(dir, String(index));
  });
  const { status, stderr } = spawnSync(program, [mode, key.trim(), ...files], { encoding: 'utf8' });
  if (status !== 0 && status !== 1) throw new Error(`tlogcheck: ${stderr}`);
  return status === 0;
}
