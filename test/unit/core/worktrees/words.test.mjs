import assert from 'node:assert/strict';
import { pathsNamedIn } from '../../../../src/core/backlog/named-files.ts';
import { likelySetup } from '../../../../src/core/work/setup-advice.ts';
import { asInertText, commitMessage } from '../../../../src/core/work/commit-message.ts';
import { valuesIn, withValuesHidden } from '../../../../src/core/worktrees/secrets.ts';
import { anAttempt } from '../../../support/fixtures.mjs';

describe("a copied file's values", () => {
  const cases = {
    '.env': [
      '# Local\nexport API_KEY=sk-12345 # mine\nPORT=3000\nDEBUG=true\nNODE_ENV=development\nEMPTY=\nDB_PASS="a b#c"\n',
      ['sk-12345', 'a b#c'],
    ],
    'a URL': [
      'DATABASE_URL=postgres://shop:hunter2@db/shop\nSITE=http://localhost:3000',
      ['postgres://shop:hunter2@db/shop', 'hunter2'],
    ],
    JSON: ['{"db": {"password": "open sesame", "port": 5432}, "token": "abcd1234"}', ['open sesame', 'abcd1234']],
    YAML: ["production:\n  secret_key_base: '0123abcd'\n  pool: 5\n", ['0123abcd']],
    '.npmrc': ['//registry.example/:_authToken=npm_0123456789\n', ['npm_0123456789']],
    'a key': ['-----BEGIN KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQ==\n-----END KEY-----\n', ['MIIEvQIBADANBg', 'kqhkiG9w0BAQ==']],
    'a bare token': ['correct horse battery\n', ['correct horse battery']],
  };
  for (const [name, [text, values]] of Object.entries(cases))
    it(`are found in ${name}`, () => assert.deepEqual(valuesIn(text), values));

  it('are hidden also where a text is cut off, and not inside another word', () => {
    const hidden = withValuesHidden('pass=test, the latest key is sk-0123456789abcdef, or sk-0123…', [
      'sk-0123456789abcdef',
      'test',
    ]);
    assert.equal(hidden, 'pass=(hidden), the latest key is (hidden), or (hidden)…');
  });
});

describe("an agent's words in a commit", () => {
  const cases = {
    'Fixes #12, closes acme/shop#3': 'Fixes no. 12, closes acme/shop no. 3',
    'Resolves: https://example.invalid/acme/shop/issues/4 and fixed GH-5':
      'Resolves: ref. https://example.invalid/acme/shop/issues/4 and fixed ref. GH-5',
    '[skip ci] [CI SKIP] [no ci] [skip actions] ***NO_CI***': '(skip ci) (CI SKIP) (no ci) (skip actions) NO CI',
    'SHOP-1 #close, thanks @octocat': 'SHOP-1 # close, thanks (at)octocat',
    'Co-authored-by: X skip-checks: true': 'Co-authored-by - X skip-checks - true',
    'I fixed items[0] in @acme/shop, in C#.': 'I fixed items[0] in @acme/shop, in C#.',
  };
  for (const [said, written] of Object.entries(cases)) it(`stay text: ${said}`, () => assert.equal(asInertText(said), written));

  it("are told from the person's own, which stay as they are", () => {
    const task = { id: 'a', from: 'user', headline: 'Fix #7', text: 'Fix #7', attempts: [anAttempt('Fixes #12')] };
    assert.equal(commitMessage(task), 'Fix #7\n\nIts agent said: Fixes no. 12\n\nTx-Task: a\n');
    assert.match(commitMessage({ ...task, from: 'shop/lead' }), /^Fix no\. 7\n/);
  });
});

describe('the set-up that a run advises', () => {
  const cases = [
    ['', ['package.json', 'package-lock.json'], 'npm ci'],
    ['', ['package.json', 'yarn.lock', '.yarnrc.yml'], 'yarn install --immutable'],
    ['', ['.gitmodules', 'uv.lock', 'pyproject.toml'], 'git submodule update --init --recursive && uv sync --locked'],
    ['packages/sum', ['packages/sum/package.json', 'pnpm-lock.yaml'], '(cd ../.. && pnpm install --frozen-lockfile)'],
    ['api', ['api/package-lock.json', 'yarn.lock'], 'npm ci'],
    ['', [], undefined],
  ];
  for (const [folder, files, setup] of cases)
    it(`is ${setup} for ${files.join(' and ')}`, () => assert.equal(likelySetup(folder, files), setup));
});

describe('the paths that a task names', () => {
  it('are found in prose, in quotes and in links', () =>
    assert.deepEqual(
      pathsNamedIn('Build what `my plan.md` and [this](docs/spec.md#top) say, as in @src/a.ts:12. See https://example.invalid/x'),
      ['my plan.md', 'plan.md', 'docs/spec.md', 'src/a.ts'],
    ));
});
