import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';

const asset = (name: string): Promise<string> => readFile(new URL(import.meta.resolve(`#dist/web/${name}`)), 'utf8');
const allow = (source: string): string => `'sha256-${hash('sha256', source, 'base64')}'`;

/**
 * The application in src/web/NAME as one document, with `view` as JSON in the element of that id. Its policy admits
 * that one script and that one style sheet, and no connection beyond `connect`.
 */
export async function singlePage(name: string, view: unknown, connect: 'self' | 'none'): Promise<string> {
  const [script, style] = await Promise.all([asset(`${name}.js`), asset(`${name}.css`)]);
  const policy = `default-src 'none'; connect-src '${connect}'; img-src data:; script-src ${allow(script)}; style-src ${allow(style)}; base-uri 'none'; form-action 'none'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<style>${style}</style>
<script type="application/json" id="view">${JSON.stringify(view).replaceAll('<', '\\u003c')}</script>
</head>
<body><noscript>This page needs JavaScript.</noscript><script>${script}</script></body>
</html>`;
}
