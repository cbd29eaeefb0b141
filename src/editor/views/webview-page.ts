import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { randomHex } from '../../system/files.ts';

/**
 * Returns a page with the style and the script of this name, from the folder of the built files. Both are in the page, as each file
 * that it asked for would take a trip through the editor's window.
 */
export function webviewPage(builtFolder: string, name: 'timeline' | 'answer' | 'evidence' | 'run-form'): string {
  const nonce = randomHex(16);
  const textOf = (file: string): string => readFileSync(join(builtFolder, 'webview', file), 'utf8');
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
<title>TX Squirrel</title>
<style nonce="${nonce}">${textOf(`${name}.css`)}</style>
</head>
<body data-page="${name}"><script nonce="${nonce}">${textOf(`${name}.js`)}</script></body>
</html>`;
}
