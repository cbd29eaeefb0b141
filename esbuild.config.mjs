import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { build, transform } from 'esbuild';

const shared = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  minify: true,
  // jsonc-parser's main entry is UMD, whose requires a bundle cannot follow.
  mainFields: ['module', 'main'],
  logLevel: 'warning',
};

/** Libraries that few runs need. Each is a bundle of its own, which costs nothing until it is imported. */
const LIBRARIES = {
  '@redis/client': 'redis.js',
  '@xterm/headless': 'xterm.js',
  'prom-client': 'prometheus.js',
  'fast-string-width': 'string-width.js',
  '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js': 'macos-sandbox.js',
  chokidar: 'chokidar.js',
  execa: 'execa.js',
  undici: 'undici.js',
};
/** This entry has `fetch` and the proxies, without the mocks, the cache and the interceptors. */
const SMALLER_ENTRIES = { undici: 'undici/index-fetch.js' };
const leaveOut = (on) =>
  on.onResolve({ filter: /^[^.]/ }, ({ path }) => LIBRARIES[path] && { path: `./${LIBRARIES[path]}`, external: true });
const page = { ...shared, platform: 'browser', target: 'es2023', format: 'iife' };
const { resolve } = createRequire(import.meta.url);
const dist = join(import.meta.dirname, 'dist');

/**
 * An update deletes a release's folder while its processes go on, so a part is also looked for in the copies that
 * `storage/release.ts` lists. It is loaded once, wherever it lies, or `instanceof` would tell two of each class apart.
 */
const PART_LOADER = `'use strict';
require = ((load) => (name) => {
  if (!name.startsWith('./')) return load(name);
  const paths = () => [__dirname, ...(globalThis.txBundleFolders ?? [])].map((folder) => folder + name.slice(1));
  return ((globalThis.txParts ??= {})[name] ??= load(paths().find(load('node:fs').existsSync) ?? name));
})(require);`;

/**
 * esbuild would make each export two getters, which every call from another part passes through. No export changes once its part
 * has been loaded, and the linter keeps it so.
 */
const withPlainExports = (text) =>
  text.replace(/\bexport\{([\w$, ]*)\};(?=\n(\/\*!|$))/, (_, list) => {
    const fields = list.split(',').map((each) => each.split(' as ').reverse().join(':'));
    return `;module.exports={${fields.join(',')}};`;
  });

/**
 * The extension, `tx` and the library share their parts, each of which is loaded when it is first needed. esbuild splits only
 * ES modules, so each part is then made CommonJS. Returns the names of the files.
 */
async function buildPrograms() {
  const { outputFiles } = await build({
    ...shared,
    entryPoints: { extension: 'src/extension.ts', tx: 'src/cli/main.ts', library: 'src/library/index.ts' },
    external: ['vscode'],
    plugins: [{ name: 'libraries', setup: leaveOut }],
    outdir: dist,
    chunkNames: '[name]-[hash]',
    format: 'esm',
    splitting: true,
    write: false,
  });
  const { platform, target, format, minify } = shared;
  const asCommonJs = { platform, target, format, minify, supported: { 'dynamic-import': false } };
  const loader = (await transform(PART_LOADER, { minify })).code;
  const write = async ({ path, text }) => {
    const isCommand = basename(path) === 'tx.js';
    const { code } = await transform(basename(path).startsWith('chunk-') ? withPlainExports(text) : text, asCommonJs);
    writeFileSync(path, `${isCommand ? '#!/usr/bin/env node\n' : ''}${loader}${code}`, { mode: isCommand ? 0o755 : 0o644 });
    return basename(path);
  };
  return Promise.all(outputFiles.map(write));
}

/**
 * The README as the Extensions view can show it. That view follows only links to the web, so a picture in this repository is left
 * out, and a link to a page gives way to that page's path. `vsce` refuses a relative link that is left.
 */
function writeExtensionPage() {
  const page = readFileSync(new URL('README.md', import.meta.url), 'utf8')
    .replace(/!\[[^\]]*\]\((?!https:)[^)]*\)\n*/g, '')
    .replace(/\[([^\]]*)\]\((?!\w+:|#)([^)#]*)[^)]*\)/g, '$1 (`$2`)');
  const whereabouts = "The pages under `docs/` are in the extension's folder, as well as in its source.";
  writeFileSync(new URL('dist/extension-page.md', import.meta.url), `${page}\n${whereabouts}\n`);
}

const folder = new URL('dist/schemas/', import.meta.url);
mkdirSync(folder, { recursive: true });
writeExtensionPage();
const [schemas, parts] = await Promise.all([
  build({ ...shared, entryPoints: ['src/editor/json-schemas.ts'], format: 'esm', write: false }),
  buildPrograms(),
  build({ ...shared, entryPoints: ['src/demo/stand-in.ts'], outfile: 'dist/stand-in.js' }),
  build({
    ...page,
    entryPoints: ['timeline', 'answer', 'evidence', 'run-form'].flatMap((name) => [
      `src/webview/${name}.ts`,
      `src/webview/${name}.css`,
    ]),
    outdir: 'dist/webview',
  }),
  ...Object.entries(LIBRARIES).map(([name, file]) =>
    build({ ...shared, entryPoints: [resolve(SMALLER_ENTRIES[name] ?? name)], outfile: `dist/${file}` }),
  ),
]);

// A part's name changes with its content, so those of earlier builds would pile up.
const built = new Set([...parts, ...Object.values(LIBRARIES), 'stand-in.js']);
for (const name of readdirSync(dist)) if (name.endsWith('.js') && !built.has(name)) rmSync(join(dist, name));

const { jsonSchemas } = await import(
  `data:text/javascript;base64,${Buffer.from(schemas.outputFiles[0].contents).toString('base64')}`
);
for (const [name, schema] of Object.entries(jsonSchemas)) writeFileSync(new URL(`${name}.json`, folder), JSON.stringify(schema));
copyFileSync(new URL('src/library/api.d.ts', import.meta.url), new URL('dist/library.d.ts', import.meta.url));
