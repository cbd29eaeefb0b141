import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { BUILT_IN_CLIS } from '../../src/adapters/registry.ts';

const SOURCE = join(import.meta.dirname, '../../src');
const LAYERS = [
  'core',
  'webview',
  'system',
  'storage',
  'adapters',
  'runtime',
  'git',
  'sandbox',
  'worktrees',
  'spawning',
  'delivery',
  'supervisor',
  'peers',
  'coordination',
  'work',
  'actions',
  'integrations',
  'api',
  'landing',
  'host',
  'library',
  'demo',
  'cli',
  'editor',
  'extension.ts',
];

/** The few files at the top of the core that are not listed import nothing from its folders. */
const CORE_LAYERS = [
  'sandbox',
  'policy.ts',
  'terminal',
  'agent',
  'mesh',
  'worktrees',
  'messages',
  'backlog',
  'evidence',
  'work',
  'landing',
  'coordination',
  'clock-step.ts',
  'requests.ts',
  'views',
];

const files = readdirSync(SOURCE, { recursive: true })
  .filter((path) => path.endsWith('.ts'))
  .map((path) => {
    const text = readFileSync(join(SOURCE, path), 'utf8');
    return {
      path,
      text,
      layer: path.split('/')[0],
      imports: [...text.matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name]) => name),
    };
  });
const those = (test) => files.filter(test).map(({ path }) => path);

/** The files that one imports, whether for their values or only for their types. */
const importedBy = new Map(
  files.map(({ path, imports }) => [
    path,
    imports.filter((name) => name.startsWith('.')).map((name) => join(dirname(path), name)),
  ]),
);

/** Returns the circles that can be reached from `path`, each as a line. */
function circlesFrom(path, trail, finished) {
  if (trail.includes(path)) return [[...trail.slice(trail.indexOf(path)), path].join(' -> ')];
  if (finished.has(path)) return [];
  const circles = (importedBy.get(path) ?? []).flatMap((next) => circlesFrom(next, [...trail, path], finished));
  finished.add(path);
  return circles;
}

describe('the layout', () => {
  it('has no circle of imports', () => {
    const finished = new Set();
    assert.deepEqual(
      files.flatMap(({ path }) => circlesFrom(path, [], finished)),
      [],
    );
  });

  it('keeps at most ten files at the top of the core', () => {
    const top = those(({ path }) => dirname(path) === 'core');
    assert.ok(top.length <= 10, top.join(', '));
  });

  it("makes a changed copy of an agent's record only in core/agent", () => {
    const storesLiteral = /putAgent\(\s*\{|updateAgent\([^;]*=>\s*\(\{/;
    assert.deepEqual(
      those(({ path, text }) => !path.startsWith('core/agent/') && storesLiteral.test(text)),
      [],
    );
  });

  it('has imports that only point down', () => {
    const rank = (path) => LAYERS.indexOf(path.split('/')[0]);
    assert.deepEqual(new Set(files.map(({ layer }) => layer)), new Set(LAYERS));
    assert.deepEqual(
      those(({ path, imports }) =>
        imports.some((name) => name.startsWith('.') && rank(normalize(join(dirname(path), name))) > rank(path)),
      ),
      [],
    );
  });

  it('has imports that only point down between the folders of the core', () => {
    const rank = (path) => CORE_LAYERS.indexOf(path.split('/')[1]);
    const isInUnlistedFolder = (path) => rank(path) < 0 && dirname(path) !== 'core';
    const pointsUp = (path) => importedBy.get(path).some((other) => rank(other) > rank(path));
    assert.deepEqual(
      those(({ layer, path }) => layer === 'core' && (isInUnlistedFolder(path) || pointsUp(path))),
      [],
    );
  });

  it('gives a task its owner and its phase only in the reducer, and in what reads stored tasks', () =>
    assert.deepEqual(those(({ text }) => /\bphase: (\{|wait \?)|\bowner: (\{ kind: '\w+',|ownerFor)/.test(text)).sort(), [
      'core/work/step.ts',
      'storage/work-migration.ts',
    ]));

  it('has jobs that change no record', () =>
    assert.deepEqual(
      those(({ path, text }) => path.startsWith('work/jobs/') && /\b(put|update|remove)(Task|Run|Agent|Delivery)\(/.test(text)),
      [],
    ));

  it('keeps I/O, the clock and chance out of the core', () => {
    const isPure = (name) => name.startsWith('.') || name === 'markdown-it';
    const impure = ({ text, imports }) =>
      !imports.every(isPure) || /Date\.now|new Date\(\)|Math\.random|setTimeout|\bprocess\.env/.test(text);
    assert.deepEqual(
      those((file) => file.layer === 'core' && impure(file)),
      [],
    );
  });

  it("has no CLI's name as a value, and reads no CLI's variables, outside the adapters and the demo", () => {
    const names = BUILT_IN_CLIS.map(({ name }) => name).join('|');
    const knowsCli = new RegExp(`['"](${names})['"]|\\b(${names.toUpperCase()})(CODE|_[A-Z])`);
    assert.deepEqual(
      those(({ layer, text }) => !['adapters', 'demo'].includes(layer) && knowsCli.test(text)),
      [],
    );
  });

  it('imports vscode only in the editor', () => {
    assert.deepEqual(
      those(({ layer, imports }) => imports.includes('vscode') && !['editor', 'extension.ts'].includes(layer)),
      [],
    );
  });

  it('makes no markup in a page', () =>
    assert.deepEqual(
      those(({ layer, text }) => layer === 'webview' && /innerHTML|outerHTML|insertAdjacentHTML|document\.write/.test(text)),
      [],
    ));

  it('answers a dialog only from the editor, and so never through tx or the port', () =>
    assert.deepEqual(
      those(({ text }) => /call\(\s*'answer'/.test(text)),
      ['editor/commands/prompts.ts'],
    ));

  it('runs git only from its own folder', () =>
    assert.deepEqual(
      those(({ layer, text }) => layer !== 'git' && /\.git\.(run|try|line)\(|\brunGit\(|new Git\(/.test(text)),
      [],
    ));

  it('sends keys from one file', () =>
    assert.deepEqual(
      those(({ text }) => /send-keys|paste-buffer/.test(text)),
      ['system/keys.ts'],
    ));
});
