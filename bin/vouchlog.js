#!/usr/bin/env node
// CommonJS, because starting the module loader takes a tenth of a short command's time.
const { existsSync, readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { Script } = require('node:vm');

const filename = join(__dirname, '..', 'dist', 'cli.js');
const cache = join(__dirname, '..', 'dist', 'cli.cache');
const load = createRequire(filename);

// V8 ignores a cache that another version of Node made, and compiles as usual.
const script = new Script(readFileSync(filename, 'latin1'), {
  // The cache keeps this name, so it must not be a path on the machine that built the package.
  filename: 'vouchlog/dist/cli.js',
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});
script.runInThisContext()(load, filename, {
  url: pathToFileURL(filename).href,
  resolve: (specifier) => pathToFileURL(load.resolve(specifier)).href,
});

module.exports = { script, cache };
