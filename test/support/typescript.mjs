// Lets tests import the source: `node --import ./test/support/typescript.mjs`. Node 20 cannot strip types itself.
import { readFile } from 'node:fs/promises';
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';
import { transform } from 'esbuild';

/** The bundles are CommonJS, where the source has `require`. Here it runs as ES modules, which do not. */
const DEFINE_REQUIRE = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";

if (isMainThread) register(import.meta.url);

export async function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url, context);
  const source = await readFile(new URL(url), 'utf8');
  const { code } = await transform(source, {
    loader: 'ts',
    target: 'node20',
    banner: source.includes('require(') ? DEFINE_REQUIRE : '',
    sourcemap: 'inline',
    sourcefile: url,
  });
  return { format: 'module', source: code, shortCircuit: true };
}
