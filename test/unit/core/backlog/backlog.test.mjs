import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { addBacklogFile } from '../../../../src/actions/backlog-file.ts';
import { UserError } from '../../../../src/core/errors.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { parseBacklog } from '../../../../src/core/backlog/backlog.ts';
import { LedgerTables } from '../../../../src/storage/records.ts';
import { openWorkspace } from '../../../../src/storage/workspace.ts';

const textsOf = (text) => parseBacklog('b.md', text).map((item) => item.text);

describe('a backlog file', () => {
  const LISTS = {
    checkboxes: '- [ ] One\n- [ ] Two',
    'sloppy checkboxes': '-[ ] One\n* [] Two\n- [ ]',
    'bare checkboxes': '[ ] One\n[ ] Two',
    bullets: '* One\n\n+ Two\n',
    "a word processor's bullets": '•\tOne\n•\u00a0Two',
    'no-break spaces': '-\u00a0[\u00a0]\u00a0One\n-\u00a0[\u00a0]\u00a0Two',
    "a terminal's colours": '\x1b[32m- One\x1b[0m\n- Two',
    numbers: '1. One\n2) Two',
    'an indented list with a stray space': '  - One\n   - Two',
    'headings and prose': '# Night\nThese are **the** tasks:\n- One\n## More\n- Two\n\nThat is all.\n\n* * *\n',
    'front matter, comments and code': '---\ntags:\n  - no\n---\n<!--\n- No\n-->\n- One\n\n```\n- No\n```\n- Two',
  };
  for (const [name, text] of Object.entries(LISTS)) it(`can have ${name}`, () => assert.deepEqual(textsOf(text), ['One', 'Two']));

  it('keeps what is indented or wrapped with its task', () => {
    const text =
      '1. One\n  - [ ] a\n    - b\n\n  ```\n- id: code\n  ```\n2. Two\nwrapped\n3. Three\n\tBefore: red\n\tAfter: blue\n';
    assert.deepEqual(textsOf(text), [
      'One\n  - [ ] a\n    - b\n\n  ```\n- id: code\n  ```',
      'Two\nwrapped',
      'Three\nBefore: red\nAfter: blue',
    ]);
  });

  it('takes "after" for an order only where it is meant as one', () => {
    const items = parseBacklog(
      'b.md',
      '- Mend the crash (after login)\n- B (after #1)\n- C [depends on: b]\n- D\n  - **After:** C',
    );
    assert.deepEqual(
      items.map(({ text, after }) => [text, ...after]),
      [['Mend the crash (after login)'], ['B', '#1'], ['C', 'b'], ['D', 'C']],
    );
  });

  it('is read or refused, whatever it holds', () => {
    const piece = fc.constantFrom(
      '- ',
      '\n',
      '  ',
      '[ ] ',
      '[x] ',
      '1. ',
      '```',
      '<!--',
      '-->',
      '---',
      '(id: a)',
      'id:',
      '(after: 1)',
      'word',
      '\t',
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
        try {
          assert.ok(textsOf(pieces.join('')).every((text) => text.trim() !== ''));
        } catch (error) {
          assert.ok(error instanceof UserError, error);
        }
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  describe('that is added', () => {
    let records;
    let add;
    const order = () =>
      records.tasks().map(({ headline, after }) => [headline, ...after.map((id) => records.task(id).headline)].join(' < '));
    const outcomes = async (...args) => (await add(...args)).map(({ outcome }) => outcome).join();

    beforeEach(() => {
      const root = mkdtempSync(join(process.env.RIG_TMP, 'backlog-'));
      const workspace = openWorkspace(root, { HOME: root, TX_ROOT: root });
      records = new LedgerTables();
      const messageContext = () => ({ records, meshOf: () => undefined, policy: DEFAULT_POLICY, now: 0 });
      add = (text, file = 'b.md') => addBacklogFile({ workspace, records, messageContext }, { file, text });
    });

    it('names earlier tasks by id, number, words or position', async () => {
      await add(
        '1. Ship it (after: cart, 3 and login page)\n1. Cart (id: cart)\n1. Salt and pepper\n1. [x] Old\n1. The login page (after: Old)\n1. Last (after previous)\n   after: Salt and pepper',
      );
      assert.deepEqual(order(), [
        'Cart',
        'Salt and pepper',
        'The login page',
        'Last < The login page < Salt and pepper',
        'Ship it < Cart < Salt and pepper < The login page',
      ]);
    });

    it('adds nothing twice, also when it is reordered, renamed or has one title twice', async () => {
      assert.equal(await outcomes('- Add tests\n  for a\n- Add tests\n  for b\n- 日本語'), 'added,added,added');
      assert.equal(
        await outcomes('- 日本語\n- [ ] Add tests\n  for b\n- New\n- [x] Add tests\n  for a', 'moved.md'),
        'known,known,added,ticked',
      );
      assert.equal(records.tasks().length, 4);
    });

    it('changes a task that has not begun, and no other', async () => {
      await add('- One\n- Two');
      records.putTask({ ...records.tasks()[1], phase: { is: 'ended', outcome: 'done' } });
      assert.equal(await outcomes('- one.\n  more\n- Two\n  more'), 'changed,known');
      assert.equal(await outcomes('- One\n  of another file', 'other.md'), 'added');
      assert.deepEqual(
        records.tasks().map(({ text }) => text),
        ['one.\nmore', 'Two', 'One\nof another file'],
      );
    });

    const MISTAKES = {
      'Just prose.': /b\.md has no list of tasks/,
      '- A\n- B (after: C)': /b\.md:2: "after: C" names no other task/,
      '- Add a\n- Add b\n- C (after: add)': /b\.md:3: .* could mean the tasks on lines 1, 2/,
      '- Z\n- A (after: B)\n- B (after: A)': /lines 2, 3 wait for each other in a circle/,
      '- A (id: x)\n- B (id: x)': /b\.md:2: The id x is used twice/,
      '- A (id: ../x)': /cannot name a task/,
    };
    for (const [text, pattern] of Object.entries(MISTAKES)) {
      it(`adds nothing for ${JSON.stringify(text)}`, async () => {
        await assert.rejects(add(text), pattern);
        assert.equal(records.tasks().length, 0);
      });
    }
  });
});
