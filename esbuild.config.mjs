import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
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
  chokidar: 'chokidar.js',
  execa: 'execa.js',
};
const APART = { ...LIBRARIES, './owning.ts': 'owning.js', '../owning.ts': 'owning.js' };
const leaveOut = (on) =>
  on.onResolve({ filter: /^[^.]|owning/ }, ({ path }) => APART[path] && { path: APART[path], external: true });
/** Those bundles are looked for in a list of folders, to which `storage/release.ts` adds a copy that outlasts an update. */
const footer = 'module.paths = globalThis.txBundleFolders ??= [__dirname];';
const program = {
  ...shared,
  footer: { js: footer },
  plugins: [{ name: 'apart', setup: leaveOut }],
  supported: { 'dynamic-import': false },
};
const page = { ...shared, platform: 'browser', target: 'es2023', format: 'iife' };
const { resolve } = createRequire(import.meta.url);

/**
 * Three files: what activation needs, the engine, and what both use. Two bundles would each have their own classes, which
 * `instanceof` tells apart. esbuild splits only ES modules, so each part is then made CommonJS.
 */
async function buildExtension() {
  const { outputFiles } = await build({
    ...program,
    entryPoints: ['src/extension.ts'],
    external: ['vscode'],
    outdir: 'dist',
    chunkNames: 'extension-[name]',
    format: 'esm',
    splitting: true,
    footer: {},
    supported: {},
    write: false,
  });
  const { platform, target, format, minify, supported } = program;
  for (const { path, text } of outputFiles)
    writeFileSync(path, (await transform(text, { platform, target, format, minify, supported, footer })).code);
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
const [schemas] = await Promise.all([
  build({ ...shared, entryPoints: ['src/editor/json-schemas.ts'], format: 'esm', write: false }),
  buildExtension(),
  build({ ...program, entryPoints: ['src/cli/main.ts'], outfile: 'dist/tx.js', banner: { js: '#!/usr/bin/env node' } }),
  build({ ...shared, entryPoints: ['src/demo/stand-in.ts'], outfile: 'dist/stand-in.js' }),
  build({ ...shared, entryPoints: ['src/library/index.ts'], outfile: 'dist/library.js' }),
  build({
    ...page,
    entryPoints: ['timeline.ts', 'timeline.css', 'answer.ts', 'answer.css'].map((file) => `src/webview/${file}`),
    outdir: 'dist/webview',
  }),
  build({ ...program, entryPoints: ['./src/cli/owning.ts'], outfile: 'dist/owning.js' }),
  ...Object.entries(LIBRARIES).map(([name, file]) => build({ ...shared, entryPoints: [resolve(name)], outfile: `dist/${file}` })),
]);

const { jsonSchemas } = await import(
  `data:text/javascript;base64,${Buffer.from(schemas.outputFiles[0].contents).toString('base64')}`
);
for (const [name, schema] of Object.entries(jsonSchemas)) writeFileSync(new URL(`${name}.json`, folder), JSON.stringify(schema));
copyFileSync(new URL('src/library/api.d.ts', import.meta.url), new URL('dist/library.d.ts', import.meta.url));
