import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';

const sources = readdirSync('src', { recursive: true }).map((path) => join('src', path));
const common = { bundle: true, outdir: 'dist', target: 'es2023', logLevel: 'warning', metafile: true };
const forNode = {
  ...common,
  platform: 'node',
  mainFields: ['module', 'main'],
  external: ['better-sqlite3', 'pg'],
};

for (const stale of ['chunks', 'workers', 'web', 'cli.cache']) {
  rmSync(join('dist', stale), { recursive: true, force: true });
}

const builds = await Promise.all([
  // The library and the workers, split so that a program loads only the parts that it calls.
  build({
    ...forNode,
    entryPoints: [
      { in: 'src/index.ts', out: 'index' },
      ...sources
        .filter((path) => path.endsWith('.worker.ts'))
        .map((path) => ({ in: path, out: `workers/${basename(path, '.worker.ts')}` })),
    ],
    format: 'esm',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    // Bundled CommonJS packages expect these names.
    define: { __filename: 'import.meta.filename' },
    banner: {
      js: "import { createRequire as __require0 } from 'node:module'; const require = __require0(import.meta.url);",
    },
  }),
  // The CLI is one function, which bin/vouchlog.js compiles with a code cache. Node 20 has none for modules.
  build({
    ...forNode,
    entryPoints: [{ in: 'src/cli/main.ts', out: 'cli' }],
    format: 'cjs',
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 1000,
    supported: { 'dynamic-import': false },
    define: { 'import.meta': 'importMeta' },
    banner: { js: "(function (require, __filename, importMeta) { 'use strict';" },
    footer: { js: '})' },
  }),
  // src/web/NAME/main.tsx becomes dist/web/NAME.js, and its styles dist/web/NAME.css.
  build({
    ...common,
    entryPoints: sources
      .filter((path) => basename(path) === 'main.tsx')
      .map((path) => ({ in: path, out: `web/${basename(dirname(path))}` })),
    platform: 'browser',
    format: 'iife',
    minify: true,
  }),
]);

// Bundled packages are not installed beside vouchlog, so their licences ship with it.
const bundled = builds.flatMap(({ metafile }) =>
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
);
const notices = [...new Set(bundled)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
    '\n\n',
  );
});
writeFileSync(join('dist', 'THIRD-PARTY-LICENSES.txt'), notices.join(`\n${'-'.repeat(80)}\n`));

// esbuild leaves regular expressions as written, and one wide character would double the script in memory.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
writeFileSync('dist/cli.js', readFileSync('dist/cli.js', 'utf8').replace(/[\u0080-\uffff]/g, escaped));

// The cache holds the functions that have run, so run the commands whose time is mostly their start.
const scratch = mkdtempSync(join(tmpdir(), 'vouchlog-build-'));
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(VOUCHLOG|GITHUB)_/.test(name)));
const task = { names: ['threshold'], maxSteps: 8 };
const approval = { schema: 'vouchlog/authorization@1', approvedBy: 'build', expiresAt: '9999-01-01T00:00:00Z', task };
writeFileSync(join(scratch, 'auth.json'), JSON.stringify(approval));
const keepCache = `const { script, cache } = require(process.argv[1]);
  process.on('exit', () => require('node:fs').writeFileSync(cache, script.createCachedData()));`;
const launch = (command, ...first) =>
  spawnSync(process.execPath, [...first, resolve('bin/vouchlog.js'), ...command.split(' ')], {
    cwd: scratch,
    env: { ...env, VOUCHLOG_HOME: join(scratch, 'home') },
    stdio: 'ignore',
  });
launch('task run --auth auth.json --task threshold --seeds 1 --agent reference');
for (const command of ['receipt latest', 'assert latest', 'runs']) launch(command, '-e', keepCache);
rmSync(scratch, { recursive: true });
