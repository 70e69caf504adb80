import { readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { build } from 'esbuild';

const sources = readdirSync('src', { recursive: true }).map((path) => join('src', path));
const common = { bundle: true, outdir: 'dist', target: 'es2023', logLevel: 'warning' };

for (const stale of ['chunks', 'workers', 'web']) rmSync(join('dist', stale), { recursive: true, force: true });

await Promise.all([
  // Bundled and split, so that a command loads only its own code, from few files.
  build({
    ...common,
    entryPoints: [
      { in: 'src/index.ts', out: 'index' },
      { in: 'src/cli/main.ts', out: 'cli' },
      ...sources
        .filter((path) => path.endsWith('.worker.ts'))
        .map((path) => ({ in: path, out: `workers/${basename(path, '.worker.ts')}` })),
    ],
    platform: 'node',
    format: 'esm',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    mainFields: ['module', 'main'],
    external: ['better-sqlite3', 'pg'],
    // Bundled CommonJS packages expect these names.
    define: { __filename: 'import.meta.filename' },
    banner: {
      js: "import { createRequire as __require0 } from 'node:module'; const require = __require0(import.meta.url);",
    },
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
