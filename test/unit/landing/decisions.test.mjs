// The decisions about landing and about remembered options that need no git.
import assert from 'node:assert/strict';
import { hookReachOf, reachedPartOf } from '../../../src/core/landing/hook-reach.ts';
import { asOfNow, optionsToReuse, optionWords } from '../../../src/core/work/run-options.ts';

describe('what a hook reaches', () => {
  const paths = [
    'a.txt',
    'src/index.js',
    'tools/lint.sh',
    'tools/fmt.py',
    '.lintstagedrc.json',
    'eslint.config.js',
    'lefthook.yml',
  ];
  const cases = {
    'grep -q bad a.txt && prettier --write src/index.js': [],
    '# sh tools/lint.sh': [],
    'if ! CI=1 ./tools/lint.sh; then exit 1; fi': ['tools/lint.sh'],
    'bash -e "$(git rev-parse --show-toplevel)/tools/lint.sh"': ['tools/lint.sh'],
    'out=$(python3 tools/fmt.py)': ['tools/fmt.py'],
    'npx lint-staged': ['.lintstagedrc.json'],
    '{ "*.js": ["eslint --fix", "node tools/fmt.py"] }': ['tools/fmt.py', 'eslint.config.js'],
    'lefthook run pre-commit': ['lefthook.yml'],
  };
  for (const [hook, files] of Object.entries(cases))
    it(hook, () => assert.deepEqual([...hookReachOf([hook], paths).files], files));

  it('is, of a package.json, only the scripts and settings that it names', () => {
    const text = JSON.stringify({
      version: '2',
      scripts: { lint: 'lint-staged', start: 'serve' },
      'lint-staged': { '*': 'fmt' },
    });
    const { words } = hookReachOf(['npm run lint', 'lint-staged'], []);
    assert.match(reachedPartOf('package.json', text, words), /^lint-staged\n\{\s+"\*": "fmt"\s+\}$/);
  });
});

describe('remembered options', () => {
  const remembered = {
    check: 'npm test',
    branch: 'night',
    clis: ['a'],
    model: 'm',
    sandbox: false,
    allow: ['Read'],
    taskTimeMs: 5_400_000,
  };
  const cases = [
    [
      'are all reused by a bare run',
      { sandbox: {} },
      "--check 'npm test' --into night --cli a --model m --no-sandbox --allow Read --task-time 1h30m",
    ],
    ['do not reach a run that has its own check', { check: 'make' }, ''],
    ['give way to what is given', { sandbox: { network: true }, clis: ['b'], taskTimeMs: 1 }, "--check 'npm test' --into night"],
  ];
  for (const [name, given, words] of cases) it(name, () => assert.equal(optionWords(optionsToReuse(remembered, given)), words));

  it('end the next run at the same time of day, or after as long', () => {
    const [endsAt, now] = [new Date(2026, 2, 27, 7).getTime(), new Date(2026, 2, 30, 22).getTime()];
    assert.equal(asOfNow({ endsAt }, now).endsAt, new Date(2026, 2, 31, 7).getTime());
    assert.equal(asOfNow({ endsAt, endsAfterMs: 1000 }, now).endsAt, now + 1000);
  });
});
