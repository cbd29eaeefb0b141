import assert from 'node:assert/strict';
import fc from 'fast-check';
import { orderOf } from '../../../../src/core/backlog/order.ts';
import { parseBacklog, readBacklog } from '../../../../src/core/backlog/reading.ts';
import { UserError } from '../../../../src/core/errors.ts';

const FENCE = '```';
const isOpen = ({ state }) => state === 'open';

function read(text, chosen) {
  const backlog = readBacklog(parseBacklog('b.md', text), { chosen });
  const order = orderOf(backlog, { isListed: isOpen, isPending: isOpen, taskNamed: () => undefined });
  const open = backlog.items.filter(isOpen);
  return {
    open,
    texts: open.map((item) => item.text),
    titles: open.map((item) => item.title),
    states: backlog.items.map(({ state }) => state).join(),
    /** Each item's line, with the lines that it comes after. */
    order: open.map((item) => [item, ...order.earlierOf.get(item)].map(({ line }) => line).join('<')).join(' '),
    remarks: [...backlog.remarks, ...order.remarks].map((each) => `${each.isMistake ? '!' : ''}${each.line}: ${each.problem}`),
  };
}

describe("a backlog's items", () => {
  const ONE_AND_TWO = {
    boxes: '- [ ] One\n- [ ] Two',
    'sloppy boxes': '-[ ] One\n* [] Two\n- [ ]',
    'bare boxes': '[ ] One\n[]Two',
    bullets: '* One\n\n+ Two\n',
    "a word processor's bullets": '•\tOne\n•\u00a0Two',
    'no-break spaces': '-\u00a0[\u00a0]\u00a0One\n-\u00a0[\u00a0]\u00a0Two',
    "a terminal's colours": '\x1b[32m- One\x1b[0m\n- Two',
    numbers: '1. One\n2) Two',
    'an indented list with a stray space': '    - One\n     - Two',
    'headings and prose': '# Night\nThese are **the** tasks:\n- One\n## More\n- Two\n\nThat is all.\n\n* * *\n',
    'front matter, comments and code': `---\ntags:\n  - no\n---\n${FENCE}\n- No\n${FENCE}\n- One\n<!--\n- No\n-->\n- Two`,
    'a list in HTML': '<details>\n<summary>Later</summary>\n- [ ] One\n- [ ] Two\n\n</details>',
    'notes and a diary beside boxes': '- [ ] One\n- [ ] Two\n## Notes\n- Use pnpm\n## 2026-01-02\n- Tried again',
    'a legend of boxes': 'Legend:\n- [ ] Not started\n- [x] Done\n\n## Work\n- [ ] One\n- [ ] Two',
    'begun items': '- [~] One\n- [/] Two',
    'a legend that gives marks another meaning': '`[-]` = in progress, `[~]` = skipped\n\n- [-] One\n- [~] No\n- [ ] Two',
    'boxes that are out of scope': '- [ ] One\n- [ ] Two\n\n**Out of scope:**\n- [ ] Drop the users table',
    'bullets that are done or out of scope': '- One\n- Old ✅\n- Two\n- Out of scope: drop the users table\n## Done\n- Older',
    'a ticked item in a plain list': '- One\n- [x] Old\n- Two',
    'boxes under a plain bullet': '- Server\n  - [ ] One\n- Client\n  - [ ] Two',
    'a table': '| Task | Status |\n|---|---|\n| One | todo |\n| Old | ✅ Done |\n| Two | |',
    'headings with boxes': '## [ ] One\n## [x] Old\n## [ ] Two',
  };
  for (const [name, text] of Object.entries(ONE_AND_TWO))
    it(`are found among ${name}`, () => {
      const { texts, remarks } = read(text);
      assert.deepEqual([...texts, ...remarks], ['One', 'Two']);
    });

  it('are left out if they are done, dropped or optional', () => {
    const marks = [
      '[x] a',
      '[ x] b',
      '[✓] c',
      '[v] d',
      '[-] e',
      '[ ] ~~f~~ (too slow)',
      '[ ]* g',
      '[ ]\\* h',
      '[ ] *i*',
      '[ ] ~~j~~ k',
    ];
    const { states, titles } = read(marks.map((mark) => `- ${mark}`).join('\n'));
    assert.equal(states, 'done,done,done,done,dropped,dropped,optional,optional,open,open');
    assert.deepEqual(titles, ['*i*', '~~j~~ k']);
  });

  it('are the numbered parts of an item, also of a ticked one, and know it', () => {
    const { open } = read(
      '- [x] 1. Cart\n  - [x] 1.1 Model\n  - [ ] 1.2 View\n- [ ] 2. Search\n- [ ] 2.1 Box\n- [ ] Docs\n  - [ ] a step',
    );
    assert.deepEqual(
      open.map(({ text, parent }) => [text, parent?.text]),
      [
        ['1.2 View', '1. Cart'],
        ['2.1 Box', '2. Search'],
        ['Docs\n- [ ] a step', undefined],
      ],
    );
  });

  it('are the open parts of an item that Kiro has begun, but not of one that is dropped', () => {
    const text = '- [-] 1. Cart\n  - [-] 1.1 Model\n  - [ ] 1.2 View';
    const { titles, remarks } = read(`# Implementation Plan\n${text}`);
    assert.deepEqual([titles, remarks], [['1.2 View'], ['3: This item is left out, as Kiro may be at work on it.']]);
    assert.deepEqual(read(text).titles, []);
  });

  it('are the headings that have criteria, ids or orders', () => {
    const criteria =
      '# Plan\n## Search\n**Acceptance criteria:**\n- [ ] Filters\n## Cart\n### Acceptance criteria\n- [x] Sums\n## Out of scope\n- Drop it';
    assert.deepEqual(read(criteria).texts, ['Search\n**Acceptance criteria:**\n- [ ] Filters']);
    const ids = '## Server\n### Task 1: Search\n- Filters\n### Task 2: Cart\nStatus: done\n### Task 3: Pay\n**Depends on**: 1';
    assert.deepEqual([read(ids).titles, read(ids).order], [['Task 1: Search', 'Task 3: Pay'], '2 6<2']);
    assert.deepEqual(read('### T-001: Search\n- **Pass criteria:**\n  - [ ] Filters').titles, ['T-001: Search']);
    assert.deepEqual(read('## Add search\n- It filters\n## Fix the cart\n- It sums').titles, ['Add search', 'Fix the cart']);
  });

  it('are the rows of a table, with their other columns', () => {
    const { texts, order } = read(
      '| ID | Title | Depends on | Notes |\n|-|-|-|-|\n| A1 | Search | - | a \\| b |\n| A2 | Cart | A1 | |',
    );
    assert.deepEqual([texts, order], [['Search\nNotes: a | b', 'Cart'], '3 4<3']);
  });

  const AMBIGUOUS = {
    'features with bullets': [
      '## Dark mode\n- A toggle\n## Export\n- As CSV',
      /b\.md:1: .* headings, as on line 1, or its bullets, as on line 2/,
    ],
    'described features': ['## Login\nUsers need it.\n- Add a form\n## Reset\nBy mail.\n- Send a link', /headings, as on line 1/],
    'boxes that state results': [
      '## Add login\n- [ ] Errors show\n## Add logout\n- [ ] No session stays',
      /its boxes, as on line 2/,
    ],
    'a table and a list': ['| Task |\n|-|\n| One |\n\n- Two', /rows, as on line 3, or its bullets, as on line 5/],
    'plain items, one with boxes': ['1. One\n   - [ ] a step\n2. Two', /bullets, as on line 1, or its boxes, as on line 2/],
    'a list in a sentence': ['We compare these two losses:\n1. pinball\n2. squared', /b\.md:2: .*--items bullets/],
  };
  for (const [name, [text, pattern]] of Object.entries(AMBIGUOUS))
    it(`are not guessed among ${name}`, () => assert.throws(() => read(text), pattern));

  it('are what a person says that they are', () => {
    const [text] = AMBIGUOUS['features with bullets'];
    assert.deepEqual(read(text, 'headings').texts, ['Dark mode\n- A toggle', 'Export\n- As CSV']);
    assert.deepEqual(read(text, 'bullets').texts, ['A toggle', 'As CSV']);
  });

  const UNALTERED = [
    'Implement getUser(id: number)',
    'Implement getUser (id: number)',
    'Call `find (id: x) (after: y)`',
    'Add a type\n- id: string\n- after: Date',
    'Add a record\n- id: slug\n- name: string',
    'Recolour it\nBefore: red\nAfter: blue',
    `Explain it\n${FENCE}npm test${FENCE} fails`,
    `Mend the Makefile\n${FENCE}make\nall:\n\tcc a.c  \n- id: code\n${FENCE}`,
  ];
  for (const text of UNALTERED)
    it(`keep the text ${JSON.stringify(text)}`, () => {
      const { open, remarks } = read(`- [ ] ${text.replaceAll('\n', '\n  ')}\n- [ ] Next`);
      assert.deepEqual([...open.map((item) => item.id ?? item.text), ...remarks], [text, 'Next']);
    });

  it('keep what is wrapped, and a block of code that is not indented', () => {
    const trace = `${FENCE}\nError\n- at main\n${FENCE}`;
    assert.deepEqual(read(`- [ ] Fix this crash:\n\n${trace}\n\n- [ ] Two\nwrapped`).texts, [
      `Fix this crash:\n\n${trace}`,
      'Two\nwrapped',
    ]);
  });

  it('lose only our own marks', () => {
    const { open } = read('- A (id: grid) (may change tests)\n- B\n  id: b\n  after: grid\n  more');
    assert.deepEqual(
      open.map(({ id, text, mayChangeTests }) => [id, text, mayChangeTests]),
      [
        ['grid', 'A', true],
        ['b', 'B\nmore', undefined],
      ],
    );
  });

  const REMARKS = {
    [`- [ ] A\n  ${FENCE}\n  x\n- [ ] B`]: /^!2: This block of code is not closed/,
    [`- [ ] A\n  ${FENCE}\n- [ ] B\n  ${FENCE}js\n  x\n  ${FENCE}`]: /^!2: This block of code is not closed/,
    [`- A\n  ${FENCE}\n  x\n- B\n  ${FENCE}\n  y\n  z\n- C`]: /^!2: This block of code is not closed/,
    '- [ ] A\n<!--\n- [ ] B': /^!2: This comment is not closed/,
    '- [ ] A\n- [?] B': /^!2: It is not clear whether \[\?\]/,
    '| Task | Status |\n|-|-|\n| A | amber |': /^!3: .* "amber"/,
    '| Task |\n|-|\n| A |\n\n| B |': /^!5: This row is not part of a table/,
    '- [ ] A ✅ DONE\n- [ ] B': /^1: 1 item here is taken for a note/,
    '- [ ] A\n- B': /^2: This line has no box/,
    '- A\n## Notes\n- B\n- C': /^3: 2 items here are taken for notes/,
    '- A (id: ../x)': /^!1: .* cannot name a task/,
    '- A\n- B (after: C)': /^!2: "after: C" names no other task/,
    '- A\n- B\n  Blocked by: the vendor': /^!3: "Blocked by: the vendor" names no other task/,
    '- A\n- Mend the crash (after login)': /^2: "after login" names no other task/,
    '- Add a\n- Add b\n- C (after: add)': /^!3: .* could mean the tasks on lines 1, 2/,
    '- Z\n- A (after: B)\n- B (after: A)': /^!2: The tasks on lines 2, 3 wait for each other in a circle/,
  };
  for (const [text, pattern] of Object.entries(REMARKS))
    it(`have the line named in ${JSON.stringify(text)}`, () => assert.match(read(text).remarks.join('\n'), pattern));

  it('are read or refused, whatever the file holds', () => {
    const pieces = [
      '- ',
      '\n',
      '\n',
      '  ',
      '[ ] ',
      '[x] ',
      '1. ',
      '1.1 ',
      '## ',
      FENCE,
      '<!--',
      '-->',
      '---',
      '|',
      '|-|',
      'Task',
      '(id: a)',
      'after:',
      '(after: 1)',
      'word',
      '\t',
    ];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 60, size: 'max' }), (parts) => {
        try {
          assert.ok(read(parts.join('')).texts.every((text) => text.trim() !== ''));
        } catch (error) {
          assert.ok(error instanceof UserError, error);
        }
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe("a backlog's order", () => {
  const ORDERS = {
    '- T001 A\n- T002 B\n- T003 C (depends on T001, T002)': '1 2 3<1<2',
    '- T001 A\n- T002 B\n- T003 C\n- T004 D, which depends on T001-T003 for its data': '1 2 3 4<1<2<3',
    '- Add search\n- Highlight it (after search)': '1 2<1',
    '- Add search\n- Highlight it\n  - Blocked by: search': '1 2<1',
    '1. A\n   Depends on: none\n2. B\n   **Depends on**: 1': '1 3<1',
    '- [ ] A\n- [ ] B\n- [ ] C\n  Depends on:\n  - A\n  - B': '1 2 3<1<2',
    '- [ ] 2. A\n  - [ ] 2.1 B\n  - [ ] 2.2 C (after 2.1)\n- [ ] 3. D (depends on 2)': '2 3<2 4<2<3',
    '- [x] A\n- [ ] B (after: A)': '2',
    '- A\n  Blocks: B\n- B': '1 3<1',
    '- Ship (after: cart, 3 and login page)\n- Cart (id: cart)\n- Salt and pepper\n- The login page\n- Z (after previous)\n  after: Salt and pepper':
      '1<2<3<4 2 3 4 5<4<3',
    '- A\n- B\n- Retry after 1 second (requires care)': '1 2 3',
    '## Phase 1\n- [ ] A\n- [ ] B\n## Phase 2\n- [ ] C': '2 3 5<2<3',
    '## High priority\n- [ ] A\n## Low priority\n- [ ] B': '2 4',
    '# Implementation Plan\n- [ ] 1. A\n  - _Requirements: 1.1_\n- [ ] 2. B\n  - [ ] 2.1 C\n  - [ ]* 2.2 D\n- [ ] 3. E':
      '2 5<2 7<5',
    '## Phase 1: Setup\n- [ ] T001 A\n- [ ] T002 [P] B\n- [ ] T003 [P] C\n## Phase 2: Story\n- [ ] T004 [P] D\n- [x] T005 E\n- [ ] T006 F\n## Notes\n- [P] tasks are parallel':
      '2 3<2 4<2 6<3<4 8<6',
  };
  for (const [text, order] of Object.entries(ORDERS))
    it(`is ${order} in ${JSON.stringify(text)}`, () => assert.deepEqual([read(text).order, ...read(text).remarks], [order]));
});
