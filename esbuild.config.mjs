import { mkdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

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

/** The Redis client is a bundle of its own, which costs nothing until a Redis is configured. */
const redisApart = {
  plugins: [
    {
      name: 'redis',
      setup: (on) => on.onResolve({ filter: /^@redis\/client$/ }, () => ({ path: './redis.js', external: true })),
    },
  ],
  supported: { 'dynamic-import': false },
};
const redis = { contents: "export { createClient, RESP_TYPES } from '@redis/client';", resolveDir: import.meta.dirname };

const [schemas] = await Promise.all([
  build({ ...shared, entryPoints: ['src/storage/json-schemas.ts'], format: 'esm', write: false }),
  build({ ...shared, ...redisApart, entryPoints: ['src/extension.ts'], outfile: 'dist/extension.js', external: ['vscode'] }),
  build({
    ...shared,
    ...redisApart,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/tx.js',
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({ ...shared, entryPoints: ['src/demo/stand-in.ts'], outfile: 'dist/stand-in.js' }),
  build({ ...shared, stdin: redis, outfile: 'dist/redis.js' }),
]);

const { jsonSchemas } = await import(
  `data:text/javascript;base64,${Buffer.from(schemas.outputFiles[0].contents).toString('base64')}`
);
const folder = new URL('dist/schemas/', import.meta.url);
mkdirSync(folder, { recursive: true });
for (const [name, schema] of Object.entries(jsonSchemas)) writeFileSync(new URL(`${name}.json`, folder), JSON.stringify(schema));
