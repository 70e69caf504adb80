import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { View } from './handle.ts';

const asset = (name: string): Promise<string> => readFile(new URL(import.meta.resolve(`#dist/web/${name}`)), 'utf8');
const allow = (source: string): string => `'sha256-${hash('sha256', source, 'base64')}'`;

/** The task page as one document that opens on this view. It is the same when served and when photographed. */
export async function pageHtml(view: View): Promise<string> {
  const [script, style] = await Promise.all([asset('task.js'), asset('task.css')]);
  const policy = `default-src 'none'; connect-src 'self'; img-src data:; script-src ${allow(script)}; style-src ${allow(style)}`;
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
<body><script>${script}</script></body>
</html>`;
}
