// The manual's examples of the library, as one program.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export function libraryExamples() {
  const blocks = [...readFileSync(join(import.meta.dirname, '../../docs/api.md'), 'utf8').matchAll(/^```js\n(.*?)^```/gms)];
  // A line that ends in `// => value` says what it gives.
  const checked = blocks.map(([, code]) => code.replace(/^(.*); \/\/ => (.*)$/gm, 'assert.deepEqual($1, $2);'));
  return `import assert from 'node:assert/strict';\n${checked.join('\n')}`;
}
