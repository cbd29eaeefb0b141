import assert from 'node:assert/strict';
import fc from 'fast-check';
import { orderOf } from '../../../../src/core/backlog/order.ts';
import { parseBacklog, readBacklog } from '../../../../src/core/backlog/reading.ts';
import { UserError } from '../../../../src/core/errors.ts';

const FENCE = '```';
const isOpen = ({ state }) => state === 'open';

function read(text, chosen, file = 'b.md') {
  const backlog = readBacklog(parseBacklog(file, text), { chosen });
  const order = orderOf(backlog, { isListed: isOpen, isPending: isOpen, taskNamed: () => undefined });
  const open = backlog.items.filter((item) => order.earlierOf.has(item));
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
    'bare boxes with other marks': '[~] One\n[ x ]- Old\n[ ] Two',
    'symbols in boxes': '- [🔄] One\n- [√] Old\n- [ ] Two',
    'begun items': '- [~] One\n- [/] Two',
    'a legend that gives a mark another meaning': '`[-]` = in progress\n\n- [-] One\n- [ ] Two',
    'a legend with mixed words': 'Key: `[-]` done/in progress, `[!]` merged but untested\n\n- [-] One\n- [!] Two',
    'a heading that is deferred and more': '- [ ] One\n- [ ] Two\n## Deferred / Low priority\n### Maps\n- [ ] No',
    'boxes that are out of scope': '- [ ] One\n- [ ] Two\n\n**Out of scope:**\n- [ ] Drop the users table',
    'bullets that are done or out of scope': '- One\n- Old ✅\n- Two\n- Out of scope: drop the users table\n## Done\n- Older',
    'a ticked item in a plain list': '- One\n- [x] Old\n- Two',
    'boxes under a plain bullet': '- Server\n  - [ ] One\n- Client\n  - [ ] Two',
    'a table': '| Task | Status |\n|---|---|\n| One | todo |\n| Old | ✅ Done |\n| Two | |',
    'bullets that are set as headings': '* ### One\n* ### Two',
    'numbers with no space': '1.One\n2.Two',
    'dashes with no space': '-One\n-Two',
    'other forms of numbers': '1.) One\n(2) Two',
    'squares as boxes': '- ⬜ One\n- ✅ Old\n- ⬜ Two',
    'headings with no space': '#Tasks\n- One\n- Two\n##Done\n- Old',
    'a label with no colon': '- One\n- Two\n\nDONE\n- Old',
    'statuses that stand apart': '- One\n- (finished) Old\n- Older. Done (in May)\n- x Fix the oldest\n- Two',
    'a bullet that sorts others': '- Server:\n  - One\n  - Two',
    'statuses in place of bullets': '[TODO] One\n[TODO] Old DONE\n    - a part\n[DONE] Older\n[TODO] Two',
    'struck words with their outcome': '- One\n- ~~Old~~ Done with a flag\n- Two',
    'a heading that is put off': '- [ ] One\n- [ ] Two\n## Low - Deferred to May\n- [ ] No',
    'an empty bullet': '- [ ] One\n-\n- [ ] Two',
    'a deferred phase': '- [ ] One\n- [ ] Two\n## Deferred Phase 4: Later\n### Tests\n- [ ] No',
    'a heading with a square': '## ⬜ Not started\n- [ ] One\n- [ ] Two',
    'round boxes': '- ( ) One\n- (x) Old\n() Two',
    'statuses in bold or in brackets': '- One\n- **BUG** **DONE** Old\n- [✅ DONE - in May] Older\n- Two',
    'struck words behind tags': '- [ ] One\n- [ ] T032 [US2] [P] ~~Old~~ (moved)\n- [ ] Two',
    'what is not to be done, in Chinese': '- [ ] One\n- [ ] Two\n## 暂不考虑\n- [ ] No',
    'a second bullet in place of indentation': '- [x] Old\n- - [x] Older\n- - [] One\n- [] Two',
    'a fence that is left over at the end': `- [ ] One\n- [ ] Two\n${FENCE}\n\n`,
    'a yellow circle': '- [🟡] One\n- [ ] Two',
    'completed to-do items': '# Tasks\n- One\n- Two\n# Completed TODO items\n- Add a logo',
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

  it('are named if a mark other than a tick leaves them out', () => {
    const { titles, remarks } = read('`[~]` = skipped, `[+]` = done\n\n[-] A\n[ ] B\n[-] C\n- [~] D\n- [+] E\n- [⏭️] F');
    assert.deepEqual(
      [...titles, ...remarks],
      [
        'B',
        '3: [-] is taken to mean dropped, so there is no task for lines 3, 5.',
        '6: [~] is taken to mean dropped, so there is no task for line 6.',
        '7: [+] is taken to mean done, so there is no task for line 7.',
        '8: [⏭] is taken to mean dropped, so there is no task for line 8.',
      ],
    );
  });

  it('are an open box above ticked parts, unless it is numbered as they are, which is said', () => {
    assert.deepEqual(read('- [ ] Ten pages\n  - [x] Task 1: Cart').titles, ['Ten pages']);
    const { titles, remarks } = read('- [ ] 1. Cart\n  - [x] 1.1 Model');
    assert.deepEqual(
      [...titles, ...remarks],
      ['1: A box whose parts are all closed is no task, although it is open, on line 1.'],
    );
  });

  it('are two headings with the same fields, and keep a sentence on what they depend on, which is named', () => {
    const fields = '**What:** Send it.\n**Why:** People ask.\n**Depends on:**';
    const text = `# TODOS\n## P2: Export\n${fields} The event bus has been released.\n## P2: Import\n${fields} Nothing`;
    const { titles, texts, remarks } = read(text);
    assert.deepEqual(titles, ['P2: Export', 'P2: Import']);
    assert.match(texts[0], /has been released/);
    assert.match(remarks.join('\n'), /^5: .* names no other task, so nothing is waited for.$/);
  });

  it('are headings that begin with a status, whatever bullets they have', () => {
    const { titles } = read('# Wishes\n## [TODO] Links\n- mail too\n## [IN-PROGRESS] Folding\nBy syntax.\n## [DONE] Themes');
    assert.deepEqual(titles, ['Links', 'Folding']);
  });

  it('are both a task and one that was put in behind it', () => {
    assert.deepEqual(read('- [ ] T023 Cart\n- [ ] T023.5 Tax').titles, ['T023 Cart', 'T023.5 Tax']);
    assert.deepEqual(read('- [ ] T023 Cart\n  - [ ] T018a Tax').titles, ['T023 Cart', 'T018a Tax']);
    assert.deepEqual(read('- [ ] T023 Cart\n  - [ ] T023a Tax').titles, ['T023a Tax']);
  });

  it('are only the parts of a Kiro item that has many', () => {
    const parts = [1, 2, 3, 4, 5, 6].map((number) => `- [ ] 1.${number} Part`).join('\n');
    assert.equal(read(`- [ ] 1. Jobs\n  - Add a queue with workers\n  - _Requirements: 7.1_\n${parts}`).titles[0], '1.1 Part');
  });

  it('are not the headings that a status in brackets closes, or whose bullets all have one', () => {
    assert.equal(read('## 1. [DONE] Cart\nStatus: todo\n## 2. [TODO] Logo\nSize: S').states, 'done,open');
    assert.equal(
      read('## Task 1: Cart\n- [DONE] A total\n## Task 2: Logo\n- [DONE] Draw it\n- [TODO] Fit it').states,
      'done,open',
    );
  });

  it('are the headings that say that work is left, under one that says that it is done', () => {
    assert.equal(read('# Shop\n## Phase 1 ✅ COMPLETE\n### Task 1: Cart\n### Task 2: Logo ⚠️ PARTIAL').states, 'done,open');
  });

  it('are not the prerequisites of tasks that have ids', () => {
    const { titles, remarks } = read('## Prerequisites\nMake sure of:\n- [ ] A database\n## Work\n- [ ] 1.1 Cart\n- [ ] 1.2 Tax');
    assert.deepEqual([...titles, ...remarks], ['1.1 Cart', '1.2 Tax', '3: 1 item here is taken for a note, and left out.']);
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

  it('are those that Kiro has begun, although its mark drops an item elsewhere', () => {
    const text = '- [-] 1. Cart\n  - [-] 1.1 Model\n  - [ ] 1.2 View';
    for (const { titles, remarks } of [
      read(text, undefined, '.kiro/specs/shop/tasks.md'),
      read(`${text}\n    - _Requirements: 2.1_`),
    ])
      assert.deepEqual([...titles, ...remarks], ['1.1 Model', '1.2 View']);
    assert.deepEqual([read(text).titles, read(`# Implementation Plan\n${text}`).titles], [[], []]);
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

  it('are the headings of a backlog that has only prose, and none if it is empty', () => {
    assert.deepEqual(read('# Backlog\n## Dark mode\nIt is too bright.\n## Export\nPeople ask.').titles, ['Dark mode', 'Export']);
    assert.deepEqual(read('# Backlog\n## Pending changes\n<!-- Add items here -->\n*Updated in May*').titles, []);
  });

  it('are many headings with fields, with those beside them, and another list is named', () => {
    const tasks = '# Shop\n## Now\n### Cart\n**Labels:** ui\n### Pay\n- Priority: low\n### Tax\nSize: S\n### Logo\n- In blue';
    const { titles, remarks } = read(`${tasks}\n## Deploying\n- We use rsync`);
    assert.deepEqual(titles, ['Cart', 'Pay', 'Tax', 'Logo']);
    assert.match(remarks.join(), /^12: This looks like a task/);
    for (const more of ['## Bugs\n- It is slow', '## Server TODOs\n### Caching\n- Add one'])
      assert.throws(() => read(`${tasks}\n${more}`), /headings, as on line 3, or its bullets/);
  });

  it('are the numbered steps of a plan, unless those are the steps of a task', () => {
    const steps = '### Step 1: The index\nIt is new.\n### Step 2: The box\nIt is too.';
    assert.deepEqual(read(steps).titles, ['Step 1: The index', 'Step 2: The box']);
    assert.deepEqual(read(`## Task 1: Search\n${steps}\n## Task 2: Cart`).titles, ['Task 1: Search', 'Task 2: Cart']);
  });

  it('are the headings that call themselves tasks, unless their boxes have ids', () => {
    const plan = (first, second) => read(`## Task 1: Cart\n- [ ] ${first}\n## Task 2: Pay\n- [ ] ${second}`).titles;
    assert.deepEqual(plan('**Step 1: Write a test**', 'E2E tests'), ['Task 1: Cart', 'Task 2: Pay']);
    assert.deepEqual(plan('1.1 Add a model', '2.1 Add a form'), ['1.1 Add a model', '2.1 Add a form']);
    assert.deepEqual(read('## Add a search box').titles, ['Add a search box']);
  });

  it('are a Kiro item with requirements and its parts, unless it only sums them up, which is said', () => {
    const item = '- [ ] 1. Jobs\n  - Add a queue with workers\n  - _Requirements: 7.1_\n';
    const { titles, remarks } = read(`${item}- [ ] 1.1 Progress\n- [ ] 1.2 Retries`);
    assert.deepEqual([...titles, ...remarks], ['1. Jobs', '1.1 Progress', '1.2 Retries']);
    const summedUp = read(`${item}- [ ] 1.1 A queue with jobs\n- [ ] 1.2 Workers`);
    assert.deepEqual(summedUp.titles, ['1.1 A queue with jobs', '1.2 Workers']);
    assert.match(summedUp.remarks.join(), /^1: Only the parts of an item are tasks/);
  });

  it('have a status that shares its line with other fields', () => {
    const text = '## Cart\n**Size:** S | **Status:** done\n## Pay\n**Size**: M **Status**: done\n## Tax\nSize: L · Status: open';
    assert.deepEqual(read(text).titles, ['Tax']);
  });

  it('are the headings that a table lists again, with its statuses and its order', () => {
    const table = '| ID | Task | Status | After |\n|-|-|-|-|\n| S-1 | A | done | |\n| S-2 | B | | |\n| S-3 | C | todo | S-2 |';
    const { texts, order } = read(`${table}\n## S-1: A\n## S-2: B\nMore.\n## S-3: C`);
    assert.deepEqual([texts, order], [['S-2: B\nMore.', 'S-3: C'], '7 9<7']);
    assert.throws(() => read(`${table}\n| S-4 | D | | |\n## S-1: A\n## S-2: B\n## S-3: C`), /rows, as on line 6/);
  });

  it('are not the lines that explain the marks in another language', () => {
    assert.deepEqual(read('- `[ ]`: offen\n- `[x]`: fertig\n## Arbeit\n- [ ] One').titles, ['One']);
  });

  it('are the headings that have the same fields, in any language', () => {
    const text = ['Korb', 'Kasse', 'Logo'].map((title) => `### P1 ${title}\n- **Aufwand:** klein\n- **Wer:** alle`).join('\n');
    assert.deepEqual(read(text).titles, ['P1 Korb', 'P1 Kasse', 'P1 Logo']);
  });

  it('are numbered headings that are described, and not the checklist behind them', () => {
    const text = '## 1. The cart is slow\nIt sums twice.\n## 2. The logo is cut\nIt is wide.\n## Test plan\n- [ ] Open it';
    assert.deepEqual(read(text).titles, ['1. The cart is slow', '2. The logo is cut']);
  });

  it('are the bullets under headings of one word', () => {
    assert.deepEqual(read('## Korb\n- Summe zeigen\n## Kasse\n- Karte').titles, ['Summe zeigen', 'Karte']);
  });

  it('have the statuses of a column with any name', () => {
    assert.deepEqual(read('| ID | Was | Stand |\n|-|-|-|\n| A1 | Der Korb | done |\n| A2 | Die Kasse | open |').titles, [
      'Die Kasse',
    ]);
  });

  it('are not the open boxes that end in DONE', () => {
    assert.deepEqual(read('- [ ] Add a cart DONE\n- [ ] Mark orders as DONE').titles, ['Mark orders as DONE']);
  });

  it('are not the links of a table of contents', () => {
    assert.deepEqual(read('- [Bugs](#bugs)\n## Bugs\n- One').titles, ['One']);
  });

  it('are the lines of a TODO that has no list, which is said, unless they are prose', () => {
    const inToDo = (text) => readBacklog(parseBacklog('TODO.md', text));
    const { items, remarks } = inToDo('# Shop\nStill to do:\nA cart\n-> A logo');
    assert.deepEqual([items.map(({ text }) => text), remarks.map(({ line }) => line)], [['A cart', 'A logo'], [3]]);
    assert.deepEqual(inToDo('The shop is finished.\nThank you all.').items, []);
    assert.deepEqual(readBacklog(parseBacklog('TODO.md', 'For the shop'), { earlier: 'boxes' }).items, []);
    assert.equal(inToDo('A logo\n'.repeat(40)).items.length, 40);
    assert.deepEqual(read('A cart\nA logo').titles, []);
  });

  it('are numbered headings with statuses, although other boxes follow', () => {
    const plan = [1, 2, 3].map((number) => `## ${number}. Mend the cart\nStatus: todo\n- [ ] Try it`).join('\n');
    const { titles, remarks } = read(`${plan}\n## Known issues\n- [ ] The cart`);
    assert.deepEqual(titles, ['1. Mend the cart', '2. Mend the cart', '3. Mend the cart']);
    assert.match(remarks.join('\n'), /^11: This open box is part of no task/m);
  });

  it('are the boxes of a plan that follows the faults which it mends', () => {
    const { titles, remarks } = read(
      '## Bug 1: Cart\nSlow.\n## Bug 2: Tax\nLow.\n## Work\n- [ ] Add a cache\n- [ ] Fix the rate',
    );
    assert.deepEqual(titles, ['Add a cache', 'Fix the rate']);
    assert.match(remarks[0], /^1: This looks like a task/);
  });

  it('are not the rows of a summary', () => {
    const { titles, remarks } = read('- [ ] One\n\n| Area | Tasks |\n|-|-|\n| Server | T001-T004 |\n| Client | 7 |');
    assert.deepEqual([...titles, ...remarks], ['One']);
  });

  it('keep plain bullets that are indented by one space under a box', () => {
    assert.deepEqual(read('- [ ] One\n - why\n - [ ] Two').texts, ['One\n- why', 'Two']);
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
    'a list in a description': [
      'It is a chat.\nIt is in Go.\nIt has keys.\n\n1. The client sends a key',
      /b\.md:5: .*--items bullets/,
    ],
    'headings that sort prose': [
      '# Backlog\n## Major\nIt crashes.\n## Colours\nToo pale.\n## Performance\nSlow.',
      /--items headings/,
    ],
    'numbered headings and their lists': [
      '# Plan\n## Changes\n### 1. Database\n- Add a port\n### 2. Uploads\n- Add a store\n## Later on\n- Run it',
      /headings, as on line 3/,
    ],
    'a list in a sentence': ['We compare these two losses:\n1. pinball\n2. squared', /b\.md:2: .*--items bullets/],
  };
  for (const [name, [text, pattern]] of Object.entries(AMBIGUOUS))
    it(`are not guessed among ${name}`, () => assert.throws(() => read(text), pattern));

  it('are not guessed among features with bullets in a file that is called TODO either', () => {
    const [text] = AMBIGUOUS['features with bullets'];
    assert.throws(() => read(text, undefined, 'TODO.md'), /--items headings or --items bullets/);
  });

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
    '<<<<<<< HEAD\n- [ ] A\n=======\n- [ ] B\n>>>>>>> other': /^!1: A merge conflict begins here/,
    '- [ ] 1. Korb\n  - Summe zeigen\n- [ ] 1.1 Steuer\n- [ ] 1.2 Rabatt': /^1: Only the parts of an item are tasks/,
    '- [ ] Export (depends on the new traits)': /^1: "depends on the new traits" names no other task, so nothing/,
    '- [ ] A\n- [ ] B (depends on T009)': /^!2: "depends on T009" names no other task/,
    '## R-1: Cart\n## R-0: Example': /^2: This looks like part of a template/,
    '- [ ] A\n- [?] B': /^!2: It is not clear whether \[\?\]/,
    '| Task | Status |\n|-|-|\n| A | amber |': /^!3: .* "amber"/,
    '| Task |\n|-|\n| A |\n\n| B |': /^!5: This row is not part of a table/,
    '- [ ] A ✅ DONE\n- [ ] B': /^1: 1 item here is taken for a note/,
    '# Backlog\n## Metadata\n- Purpose: to plan\n## High priority\n- Add a cart': /^3: 1 item here is taken for a note/,
    '- [ ] A\n## Completion\n- [ ] Tests pass': /^3: 1 item here is taken for a note/,
    '**A4.1** Add an index\n\n## Launch\n- [ ] A': /^1: No task is taken from what begins on line 1/,
    '- [ ] A\n- B': /^2: This line has no box/,
    '- A\n## Notes\n- B\n- C': /^3: 2 items here are taken for notes/,
    '- A (id: ../x)': /^!1: .* cannot name a task/,
    '- A\n- B (after: C)': /^!2: "after: C" names no other task/,
    '- A\n- B\n  Blocked by: the vendor\n- C (after: B)': /^3: "the vendor" is no task, .* left out, with 1 later item\.$/,
    '- T001 A\n- T002 B\n  Blocked by: T003': /^!3: "Blocked by: T003" names no other task/,
    '## Done\n- [x] A\n## Next steps\n- B\n- C': /^3: No task is taken from what begins on line 3\.$/,
    '- [ ] A\n## Verification checklist\n- [ ] It builds': /^3: 1 item here is taken for a note/,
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

describe('a file with no boxes', () => {
  const TITLES = {
    'one described heading': ['# TODO\n## Dark mode\nIt is too bright at night.', ['Dark mode']],
    'a section of prose beside bullets': ['## Bugs\n- Slow cart\n## Dark mode\nIt is too bright.', ['Slow cart', 'Dark mode']],
    'prose that introduces the bullets': ['# Shop\n## Our aim\nWe sell tea.\n## Bugs\n- Slow cart', ['Slow cart']],
    'a section of prose with a list in it': [
      '# TODO\n## Old browsers\nThese fail:\n- one\n- two\n\nFind out why.',
      ['Old browsers'],
    ],
    'headings in another language': ['## Für den Korb\n- Größe\n## Für die Kasse\n- Karte', ['Größe', 'Karte']],
    'prose in another script': ['# カート\n合計を出す。\n税も出す。\n# ロゴ\n青にする。\n丸くする。', ['カート', 'ロゴ']],
    'orders with no bullets beside a list': [
      'Add a cart\nFix the tax\nWrite a guide\n\n- Logo',
      ['Add a cart', 'Fix the tax', 'Write a guide', 'Logo'],
    ],
    'paragraphs of which most are orders': [
      'Add a cart\n  - total\n\nFix the tax\n\nA new logo\n\nWrite a guide\n  - short',
      ['Add a cart', 'Fix the tax', 'A new logo', 'Write a guide'],
    ],
    'an order above its parts': ['Add a cart\n  - total\n  - tax', ['Add a cart']],
    'orders that are sentences': ['Add a cart.\nFix the tax.', ['Add a cart.', 'Fix the tax.']],
    paragraphs: ['The cart is slow.\nIt sums twice.\n\nThe logo is pale.', ['The cart is slow.', 'The logo is pale.']],
    'lines under labels': ['TODO\nA cart\n\nDONE\nA logo', ['A cart']],
    'sentences in short lines': [
      '# TODO\n## New design\nThe cart has been\na problem\nfor some time.\n\nEach page\nshould have\nits own.',
      ['New design'],
    ],
    'sentences that are indented under labels': [
      'High:\n    The cart is slow.\n    The tax is low.\nLow:\n    The logo is pale.',
      ['The cart is slow.', 'The tax is low.', 'The logo is pale.'],
    ],
    'an order with a colon above its parts': [
      'Fix the cart:\n    the total\n    the tax\nhttps://example.com\nA logo',
      ['Fix the cart:', 'A logo'],
    ],
    'more lines than bullets': ['A cart\n\nA logo\n\nA map\n\nMoney\n\n- Tax', ['A cart', 'A logo', 'A map', 'Tax']],
    'an outline that is numbered by hand': ['1. Cart\n\n1.1 A total\n\n1.2 A tax\n\n2. Logo', ['Cart', 'Logo']],
    'nothing but a block quote': ['> # TODO\n> 1. A cart\n> 2. A logo', ['A cart', 'A logo']],
    'numbered headings above remarks': [
      '## 1. Slow cart\n- It sums twice\n## 2. Pale logo\n- In blue',
      ['1. Slow cart', '2. Pale logo'],
    ],
    'headings in bold': [
      '## Work\n**Task 1: Cart**\n- A total\n\n**Task 2: Logo**\n- In blue',
      ['**Task 1: Cart**', '**Task 2: Logo**'],
    ],
    'steps in bold': ['## Bug 1: Cart\n**1. Look**\n\n**2. Mend**\n## Bug 2: Logo', ['Bug 1: Cart', 'Bug 2: Logo']],
    'versions as headings': ['# Shop\n## 0.1.x\n- A cart\n## 0.2.x', ['A cart']],
    'only dates as headings': ['## 2026-05-01\n- A cart\n## 2026-05-02\n- A logo', ['A cart', 'A logo']],
    'a diary': ['## Bugs\n- A cart\n## 2026-05-02\n- Tried again', ['A cart']],
    'a report on what is done': ['## Bugs\n- A cart\n## Completed last week\n- A logo', ['A cart']],
    'findings and sources': ['## Findings\n- It is slow\n## Bugs\n- A cart\n\nSources:\n- The log', ['A cart']],
    'numbers that run on, and other lists': [
      '## Cart\n1. Add a total\n## Logo\n2. Draw it\n3. Add it\n## Towns\n- Bath',
      ['Add a total', 'Draw it', 'Add it'],
    ],
    'a title that begins with a verb': ['# Fix Plan for the shop\n_Nothing yet._', []],
    'a placeholder in brackets': ['- (empty for now)', []],
    'headings that name modules': ['# Shop:\n- Guide\n# cart_v2:\n- Total\n# logo_2D:\n- Blue', ['Guide', 'Total', 'Blue']],
    'tables under statuses': [
      '## Open\n| Rank | Item |\n|-|-|\n| 1 | Cart |\n## Done\n| Rank | Item |\n|-|-|\n| 1 | Logo |',
      ['Cart'],
    ],
    'bugs in another language': [
      '## Баг #1: Корзина\n### Где\n- cart.ts\n## Баг #2: Логотип',
      ['Баг #1: Корзина', 'Баг #2: Логотип'],
    ],
    'labels and addresses among its headings': [
      '# main:\n# 1 - Hash the passwords\n# 2 - Limit the comments\n# https://example.com/limits',
      ['1 - Hash the passwords', '2 - Limit the comments'],
    ],
    'nothing but headings': ['# Shop to do\n# A cart\n# Add a logo', ['A cart', 'Add a logo']],
    'a checklist behind its plan': ['## Phase 1\n- A cart\n## Verification\n- Check the total', ['A cart']],
    'details that are not indented': ['1. Cart\n\n* A total\n  * net\n\n2. Logo\n\n* In blue', ['Cart', 'Logo']],
    'bullets behind a numbered list': ['1. Cart\n2. Logo\n- Tax', ['Cart', 'Logo', 'Tax']],
    statistics: ['## Last run\n- 12 timeouts\n- 3 crashes\n- Hit rate 4%\n## Bugs\n- Fix the pool', ['Fix the pool']],
    'a placeholder': ['## Now\n- _Nothing at the moment_\n## Done\n- A cart', []],
    'only a title': ['# The plan for the shop', []],
    'a list in HTML': ['<ul>\nShop\n<li>A cart</li>\n</ul>', []],
    'a plan among explanations': [
      '# Tax\n## Findings\n- It is too low\n## Plan\n- Fix the rate\n## Touched\n- tax.ts',
      ['Fix the rate'],
    ],
    'bullets with ids, and others': [
      '## Shop\n- S1 Cart\n- S2 Pay\n- S3 Tax\n## Hints\n- Be brief',
      ['S1 Cart', 'S2 Pay', 'S3 Tax'],
    ],
    'the numbered parts of a chapter': [
      '# Shop\n## Phase 1\n### 1.1 Cart\n- Add a total\n### 1.2 Tax\n- Add a rate\n### 1.3 Dependencies\n- Add one',
      ['1.1 Cart', '1.2 Tax', '1.3 Dependencies'],
    ],
    'two headings with ids, and a list': [
      '## Bug 1: Cart\nSlow.\n## Bug 2: Tax\nLow.\n## Testing\n- Run it',
      ['Bug 1: Cart', 'Bug 2: Tax'],
    ],
    'a later phase with no steps': [
      '## Phase 1\n### Step 1: Cart\n### Step 2: Tax\n## Phase 2\n### Logo\nIn blue.',
      ['Step 1: Cart', 'Step 2: Tax', 'Logo'],
    ],
  };
  for (const [name, [text, titles]] of Object.entries(TITLES))
    it(`is read where it has ${name}`, () => assert.deepEqual(read(text, undefined, 'TODO.md').titles, titles));

  it('is refused where its bullets may be the criteria of its headings', () => {
    const feature = (title) => `## ${title}\n- Errors are shown\n- Works offline\n- Is fast\n`;
    for (const features of [feature('User login'), feature('User login') + feature('Dark mode')])
      assert.throws(() => read(`# Shop\n${features}## Out of scope\n- Drop it`, undefined, 'TODO.md'), /headings, as on line 2/);
  });

  it('has a heading named that is taken for one task with a long list', () => {
    const { titles, remarks } = read(`# Fix the year\n${'- A chart\n'.repeat(7)}`, undefined, 'TODO.md');
    assert.deepEqual(
      [...titles, ...remarks],
      ['Fix the year', '1: The headings are taken for the tasks, each with all that stands under it.'],
    );
  });

  it('has only the bullets where a person says so', () => {
    assert.deepEqual(read(TITLES['a section of prose beside bullets'][0], 'bullets', 'TODO.md').titles, ['Slow cart']);
  });

  it('keeps a section as a task once the last bullet has gone, but makes none of the notes of a checklist', () => {
    const titlesAfter = (earlier) =>
      readBacklog(parseBacklog('TODO.md', '# Shop\n## Dark mode\nIt is too bright.'), { earlier }).items.map(
        ({ title }) => title,
      );
    assert.deepEqual([titlesAfter('bullets'), titlesAfter('boxes')], [['Dark mode'], []]);
  });

  it('has a status in free words settled by its heading, or by a part that says that work is left', () => {
    const { states, remarks } = read(
      '## Done\n### Task 1: A\nStatus: runs daily\n## Now\n### Task 2: B\nStatus: written, needs tests',
    );
    assert.deepEqual([states, ...remarks], ['done,open']);
  });
});

describe("a backlog's order", () => {
  it("is spec-kit's in its folder, even with no phases", () => {
    const formatOf = (file) => readBacklog(parseBacklog(file, '- [ ] T001 A\n- [ ] T002 B')).format;
    assert.deepEqual(['specs/001-shop/tasks.md', 'TODO.md'].map(formatOf), ['spec-kit', 'list']);
  });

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
    '## Phase 6\n- [ ] A\n## Phase 6b\n- [ ] B\n## Phase 6.9\n- [ ] C\n## Phase 6.10\n- [ ] D': '2 4<2 6<4 8<6',
    '## Phase A\n- [ ] A\n## Phase B\n- [ ] B': '2 4<2',
    '## 阶段一\n- [ ] A\n## 阶段二\n- [ ] B': '2 4<2',
    '## Stage 1\n- [ ] A\n## Stage 2\n- [ ] B': '2 4<2',
    '## Phase 1\n- [ ] T-001 A\n- [ ] T-002 B': '2 3<2',
    '## Sprint 1\n- [ ] A\n## Sprint 2\n- [ ] B': '2 4<2',
    '## Phase IV\n- [ ] A\n## Phase V\n- [ ] B': '2 4<2',
    '## Step 1: A\n## Step 2: B': '1 2<1',
    '- Phase 1\n  - [ ] A\n- Phase 2\n  - [ ] B': '2 4<2',
    '## Phase 1\n### Step 1\n- [ ] A\n### Step 2\n- [ ] B\n## Phase 2\n### Step 1\n- [ ] C': '3 5<3 8<5',
    '- [ ] A1 X\n- [x] A2 Y\n- [ ] A3 Z\n\nA3 → A2 (small) → A1': '1<3 3',
    '| ID | Task | Depends on |\n|-|-|-|\n| A1 | X | |\n| A2 | Y | A1 |': '3 4<3',
    '- [ ] A1 X\n- [ ] A2 Y\n## Suggested order\nA2 → A1': '1<2 2',
    '1. A\n2. B\n3. C\n\n3 -> 1 -> 2': '1<3 2<1 3',
    '## Phase 1\n- [ ] T001 [P] A\n- [ ] T002 [P] B\n- [ ] T003 [P] C\n## Dependencies\n- T001 blocks T002\n- T003 depends on T001-T002':
      '2 3<2 4<2<3',
    '## Giai đoạn 1\n- [ ] A\n## Giai đoạn 2\n- [ ] B': '2 4<2',
    'PART 1\n\n1. Add a cart\n\nPART 2\n\n1. Add a logo': '3 7<3',
    '## Cart (Week 1)\n- [ ] A\n## Logo (Week 2)\n- [ ] B': '2 4<2',
    '# Shop: Phase 2\n## Cart\n- [ ] A\n## Logo\n- [ ] B': '3 5',
    '## Phase 1\n- [ ] A\n## Phase 2\n- [ ] B\n## Polish\n- [ ] C\n- [ ] D\n## Release\n- [ ] E': '2 4<2 6<4 7<4 9<6<7',
    '## Phase 1 (in order)\n- [ ] A\n- [ ] B\n## Phase 2\n- [ ] C\n- [ ] D': '2 3<2 5<3 6<3',
    '## Steps\n- [ ] A\n- [x] B\n- [ ] C': '2 4<2',
    '1. A cart\n2. A logo\n3. Tests': '1 2 3',
    'One task at a time, top to bottom.\n- [ ] A\n- [ ] B': '2 3<2',
    '## Steps\n1. A (after: 2)\n2. B\n3. C': '2<3 3 4',
    '# Implementation Plan\n## Task 1: A\n## Task 2: B': '2 3<2',
    '## Next steps\n1. Add a cart\n2. Add a logo': '2 3',
    '## Plan\n1. Add a column\n2. Fill it\n## Follow-up steps\n- Run it\n- Check it': '2 3<2 5<3 6<5',
    '## Cart\nSteps:\n- [ ] A\n- [ ] B\n## Logo\nSteps:\n- [ ] C\n- [ ] D': '3 4<3 7 8<7',
    '1. Add a column\n2. Fill it\n3. Test the page': '1 2<1 3<2',
    '## 1. Model\n- [ ] A\n- [ ] B\n## 2. Page\n- [ ] C\n## 3. Testing\n- [ ] D': '2 3 5<2<3 7<5',
    '- [ ] 1.0 Cart\n  - [ ] 1.1 A\n  - [ ] 1.2 B\n- [ ] 2.0 Pay\n  - [ ] 2.1 C': '2 3<2 5<3',
    'Pick the first unchecked item.\n- [ ] A\n- [ ] B': '2 3<2',
    '- [ ] A1 W\n- [ ] A2 X\n- [ ] A3 Y\n- [ ] B1 Z\n## Suggested order\n1. B1 (it helps with A3)\n2. A1–2\n3. A3':
      '1<4 2<4 3<1<2 4',
    '- [ ] A1 X\n- [ ] A2 Y\n- [ ] B1 Z\n\nA1 to A2 → B1': '1 2 3<1<2',
    '1. A\n2. B\n3. C\n\nRecommended order: **2 → 1 → 3**.': '1<2 2 3<1',
    '1. A cart\n2. A logo\n3. Run & test': '1 2<1 3<2',
    'Do this, step by step:\n- Add a cart\n- Make commit(s)': '2 3<2',
    '## Phase 1\n### Tests (first)\n- [ ] A\n### Implementation\n- [ ] B\n- [ ] C\n### Refactoring\n- [ ] D': '3 5<3 6<3 8<5<6',
    '## Task 1.1: A\n## Task 2.1: B\n## Task 2.2: C\n## Task 3.1: D\n## Task 3.2: E\n## Order\n1. Task 1.1 – needed by Task 3.1\n2. Tasks 2.1, 2.2\n3. Tasks 3.1–3.2':
      '1 2<1 3<1 4<2<3 5<2<3',
    '## High priority\n- [ ] Set up the project structure\n- [ ] A\n## Low priority\n- [ ] B': '2 3<2 5<3',
    '## Search\n- [ ] Install the library\n- [ ] A box\n- [ ] A filter\n## Logo\n- [ ] Draw it': '2 3<2 4<3 6',
    '## Project setup\n- [x] A\n- [ ] B\n## Pages\n- [ ] C': '3 5<3',
    '## Phase 1\n- [ ] A\n### Steps\n- [ ] B\n- [ ] C\n### Logo\n- [ ] D\n## Phase 2\n- [ ] E': '2 4<2 5<4 7<5 9<7',
    '- [ ] A\n- [ ] B\n- [ ] Then load it\n- [ ] C': '1 2 3<2 4',
    '## Phase 1: Data\n1. [ ] A\n2. [ ] B\n## Phase 1: Pages\n1. [ ] C\n2. [ ] D\n## Phase 2\n- [ ] E': '2 3<2 5<3 6<5 8<6',
    '## Phase 1\n- [ ] T001 A\n## Phase 2\n- [ ] T001-hooks B': '2 4<2',
    '- [ ] T001 [P] A\n- [ ] T002 [P] B\n## Order\n- The cube before its styles (US2: T001→T002)': '1 2<1',
    '## Bugs\n- [ ] Install fails\n- [ ] A\n- [ ] B': '2 3 4',
    '- [ ] Create a project page\n- [ ] A\n- [ ] B': '1 2 3',
    '## Cart\n- [ ] Add a\n- [ ] Add b\n- [ ] Test it\n## Tax\n- [ ] Add c\n- [ ] Add d\n- [ ] Test that\n## Release\n- [ ] E':
      '2 3<2 4<3 6 7<6 8<7 10<4<8',
    '## Phase 1\n- [ ] Task 1.1: A\n- [ ] Task 1.2: B\n## Phase 2\n1. [ ] C\n2. [ ] D': '2 3<2 5<3 6<5',
    '## Phase 1\n- [ ] Bug 1: A\n- [ ] Bug 2: B\n## Phase 2\n- [ ] C': '2 3 5<2<3',
    '## Version 0.9\n- [ ] A\n## v0.10 - Maps\n- [ ] B\n## v1.0\n- [ ] C': '2 4<2 6<4',
    '- [ ] T001 [P] A in `lib/a.ts`\n- [ ] T002 [P] B in lib/b.ts\n- [ ] T003 [P] C in lib/a.ts.': '1 2 3<1<2',
    '## Monday\n- [ ] A\n## Tuesday\n- [ ] B': '2 4<2',
    '## Alpha\n- [ ] A\n## Beta release\n- [ ] B': '2 4<2',
    '- [ ] v1 of the cart\n- [ ] v2 of the logo': '1 2',
    '- [ ] A cart\n- [ ] A logo\n- [ ] Run the tests\n- [ ] Commit and push': '1 2 3<1<2 4<3',
    '## Search\n- [ ] A box\n- [ ] A filter\n- [ ] Verify it\n## Bugs\n- [ ] Slow cart\n- [ ] Verify the tax': '2 3 4<2<3 6 7',
    '- [ ] A cart\n- [ ] Push notifications\n- [ ] Commit history page': '1 2 3',
    '## Task 1: A\n## Task 2: B\n## Task 3: C\n**Depends on**: All implementation tasks (1-2)': '1 2 3<1<2',
    '## Domain\n- [ ] A\n## Mail\nDepends on: Domain\n- [ ] B': '2 5<2',
    '## High priority\n- [ ] A\n## Low priority\n- [ ] B': '2 4',
    '# Implementation Plan\n- [ ] 1. A\n  - _Requirements: 1.1_\n- [ ] 2. B\n  - [ ] 2.1 C\n  - [ ]* 2.2 D\n- [ ] 3. E':
      '2 5<2 7<5',
    '# Implementation Plan\n- [x] 1. A\n  - [ ] B\n  - [ ] C\n- [ ] 2. D': '3 4<3 5<4',
    '## Phase 1\n### T001: A\n### T002 [P]: B\n### T003: A title that is longer than most are [P]\n### T004: D\n## Checks\n- [x] All have paths':
      '2 3<2 4<2 5<3<4',
    '- [ ] A\n- [ ] B\n## Rules\n1. **Work sequentially**, and commit each': '1 2<1',
    'This is the plan. Do the tasks in numeric order.\n- [ ] A\n- [ ] B': '2 3<2',
    'Finish each task before starting the next.\n- [ ] A\n- [ ] B': '2 3<2',
    '| # | 内容 |\n|-|-|\n| T1 | 购物车 |\n| T2 | 结账 (depends on T1) |': '3 4<3',
    '## Domain\n- [ ] A\n## Mail\n**Dependencies:** Domain (above)\n\n- [ ] B': '2 6<2',
    '## Sprint 4 Week 1\n- [ ] A\n## Sprint 4 Week 2\n- [ ] B': '2 4<2',
    '## Phase 1\n- [ ] A\n## Phase 2: Server\n- [ ] B\n## Phase 2: Pages\n- [ ] C\n## Phase 3\n- [ ] D': '2 4<2 6<2 8<4<6',
    '## Task 1: A\n## Task 2: B\n## Task 3: C\n- **Preconditions**: All previous tasks completed': '1 2 3<1<2',
    '- [ ] A\n- [ ] B\n## Notes\n- Tasks within a phase are ordered by dependency': '1 2<1',
    'Do not work in order.\n\n- [ ] Do the imports in order\n- [ ] B': '3 4',
    '## Phase 1: Setup\n- [ ] T001 A\n- [ ] T002 [P] B\n- [ ] T003 [P] C\n## Phase 2: Story\n- [ ] T004 [P] D\n- [x] T005 E\n- [ ] T006 F\n## Notes\n- [P] tasks are parallel':
      '2 3<2 4<2 6<3<4 8<6',
  };
  for (const [text, order] of Object.entries(ORDERS))
    it(`is ${order} in ${JSON.stringify(text)}`, () => assert.deepEqual([read(text).order, ...read(text).remarks], [order]));

  it("is that of the file in Ralph's plan, if its items are numbered and say nothing else", () => {
    const orderIn = (text, file = '.ralph/@fix_plan.md') => read(text, undefined, file).order;
    const stories = '## Cart\n- [ ] Story 4.1: A\n## Tax\n- [ ] Story 5.1: B\n- [ ] Story 5.2: C';
    assert.equal(orderIn(stories), '2 4<2 5<4');
    assert.equal(orderIn('## Phase 1\n### 1.1 Cart\n- [ ] A\n### 1.2 Tax\n- [ ] B'), '3 5<3');
    assert.equal(orderIn(stories, 'TODO.md'), '2 4 5');
    assert.equal(orderIn(`${stories} (after: 4.1)`), '2 4 5<2');
    assert.equal(orderIn('## High priority\n- [ ] A\n- [ ] B'), '2 3');
    assert.equal(orderIn(stories, 'openspec/changes/cart/tasks.md'), '2 4<2 5<4');
  });

  it("is that of the file within each feature or phase of Ralph's plan, but not within a priority", () => {
    const orderIn = (text) => read(text, undefined, 'fix_plan.md').order;
    assert.equal(orderIn('# Plan\n## Cart\n- [ ] A\n- [ ] B\n## Logo\n- [ ] C\n- [ ] D'), '3 4<3 6 7<6');
    assert.equal(orderIn('## Phase 1\n- [ ] A\n- [ ] B\n## Phase 2\n- [ ] C'), '2 3<2 5<3');
    assert.equal(orderIn('# Shop\n## Critical priority\n- [ ] A\n- [ ] B\n## Logo (independent)\n- [ ] C\n- [ ] D'), '3 4 6 7');
  });

  it('goes on from one phase to the next, past the steps of a section between them, which is named', () => {
    const { order, remarks } = read('## Phase 1\n- [ ] A\n## Logo\n- [ ] B\n- [ ] Verify it\n## Phase 2\n- [ ] C');
    assert.equal(order, '2 4 5<4 7<2');
    assert.match(remarks.join(), /^4: Tasks that are in no phase/);
  });

  it('puts off an item that is said to come after a later one, and names it', () => {
    const PUT_OFF = {
      '## Phase 1\n- [ ] T001 A\n- [ ] T002 B (depends on T004)\n- [ ] T003 C\n- [ ] T004 D\n- [ ] T005 E': '2 3<5 4<2 5<4 6<3',
      '## Phase 1\n- [ ] T001 A\n- [ ] T002 B\n- [ ] T003 C\n## Order\nT001 → T003 → T002': '2 3<4 4<2',
      '## Phase 1\n- [ ] A\n- [ ] B (after: C)\n## Phase 2\n- [ ] C\n- [ ] D\n## Phase 3\n- [ ] E': '2 3<5<6 5<2 6<2 8<3',
    };
    for (const [text, expected] of Object.entries(PUT_OFF)) {
      const { order, remarks } = read(text);
      assert.deepEqual(
        [order, ...remarks],
        [expected, '3: Since the file says so, work that stands further down is done before the item on line 3.'],
      );
    }
  });

  it('keeps an item put off once the task that it waited for is done', () => {
    const backlog = readBacklog(parseBacklog('b.md', '## Phase 1\n- [ ] A (after: B)\n## Phase 2\n- [ ] B\n- [ ] C'));
    const { earlierOf } = orderOf(backlog, { isListed: isOpen, isPending: ({ title }) => title !== 'B' });
    const waits = [...earlierOf].map(([item, earlier]) => [item, ...earlier].map(({ title }) => title).join('<'));
    assert.deepEqual(waits, ['B', 'C', 'A<B<C']);
  });

  it("is that of Kiro's waves, with each checkpoint behind the items above it", () => {
    const items = '- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 2. Checkpoint\n- [ ] 3.1 C\n- [ ] 3.2 D';
    const withWaves = (waves) =>
      read(`${items}\n## Graph\n${FENCE}json\n{\n"waves": ${waves}\n}\n${FENCE}`, undefined, '.kiro/tasks.md');
    for (const waves of [
      '[{"id": 0, "tasks": ["1.1", "3.1"]}, {"id": 1, "tasks": ["1.2"]}, {"id": 2, "tasks": ["3.2"]}]',
      '[[1.1, 3.1], [1.2], [3.2]]',
    ])
      assert.deepEqual([withWaves(waves).order, ...withWaves(waves).remarks], ['1 2<1<4 3<2 4 5<3']);
    const { order, remarks } = withWaves('[[1.1], ...]');
    assert.equal(order, '1 2<1 3<2 4<3 5<4');
    assert.match(remarks.join(), /^9: These waves cannot be read/);
  });

  it('has no circle if what the items say has none', () => {
    const item = fc.record({ after: fc.nat(7), rank: fc.nat(7), startsPhase: fc.boolean(), tag: fc.constantFrom('', '[P] ') });
    fc.assert(
      fc.property(fc.array(item, { minLength: 8, maxLength: 8 }), fc.constantFrom('T00', 'A'), (items, prefix) => {
        const lines = items.flatMap(({ after, rank, startsPhase, tag }, index) => [
          startsPhase ? `## Phase ${index}` : '',
          `- [ ] ${prefix}${index} ${tag}Work ${items[after].rank < rank ? `(after: ${prefix}${after})` : ''}`,
        ]);
        const { open, remarks } = read(lines.join('\n'));
        assert.deepEqual([open.length, ...remarks.filter((remark) => remark.startsWith('!'))], [8]);
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});

describe('work that a backlog sets aside', () => {
  const STATES = {
    '- [ ] A\n## Extras (Optional)\n- [ ] B\n### Colours\n- [ ] C': 'open,optional,optional',
    '- A\n## Warnings (Optional):\n- B': 'open,optional',
    '- [ ] A\n## Optional tasks\n- [ ] B': 'open,optional',
    '- [ ] A\n\n**Optional:**\n- [ ] B': 'open,optional',
    '- [ ] A\n- Optional:\n  - [ ] B': 'open,optional,optional',
    '## Task 1: A\n## Task 2: B (optional)': 'open,optional',
    '- [ ] A\n## Sync (on hold)\n- [ ] B': 'open,dropped',
    '- [ ] Optional: add a map\n- [ ] Sound (deferred to May)\n- [ ] T003 Logs (SKIPPED - not needed)':
      'optional,dropped,dropped',
    '- [ ] Add optional sync\n- [ ] Add a phone field (optional)\n- [ ] Lint it (optional: with types)': 'open,open,open',
    '- [ ] Logo (opcional)\n## Maps (optional for MVP)\n- [ ] B': 'optional,optional',
    '- [ ] Maps (v2, defer)\n- [ ] Sound (large, postponed)\n- [ ] Load scripts (async, defer)': 'dropped,dropped,open',
    '## Optional chaining\n- [ ] Parse it': 'open',
    '## Tests (OPTIONAL - only if tests requested)\n- [ ] T001 Test it': 'open',
  };
  for (const [text, states] of Object.entries(STATES))
    it(`is ${states} in ${JSON.stringify(text)}`, () => assert.equal(read(text).states, states));
});

describe('boxes under headings with numbers', () => {
  const DESCRIBED =
    '## 1. The logo is cut\nIt is too wide.\n- [ ] Draw it\n- [ ] Fit it\n## 2. Find idle clients\nBy their last visit.\n- [ ] Filter';

  it('are steps of headings that are described, which is said', () => {
    const { titles, remarks } = read(DESCRIBED);
    assert.deepEqual(titles, ['1. The logo is cut', '2. Find idle clients']);
    assert.deepEqual(remarks, ['1: The numbered headings are taken for the tasks, and their boxes for steps.']);
  });

  it('show that work is left where a status is in words of its own', () => {
    const { states, remarks } = read('## Task 1: A\nStatus: Diagnosed\n- [ ] Mend it\n## Task 2: B\nStatus: Planning');
    assert.deepEqual([states, ...remarks], ['open,open', '2: It is not clear whether the status "Diagnosed" is to be done.']);
  });

  it('may stand in the heading, after its number', () => {
    const { titles, states } = read('## 1. [ ] Cart\n- A total\n## 2. [x] Logo\n## TD-1. [ ] Tests');
    assert.deepEqual([titles, states], [['1. Cart', 'TD-1. Tests'], 'open,done,open']);
  });

  it('stay the tasks if they were before, or if a person says so', () => {
    for (const how of [{ earlier: 'boxes' }, { chosen: 'boxes' }])
      assert.equal(readBacklog(parseBacklog('b.md', DESCRIBED), how).kind, 'boxes');
  });

  it('are the tasks under the names of areas', () => {
    const { titles, remarks } = read('## 1. Server\n- [ ] Add a port\n- [ ] Add a log\n## 2. Client\n- [ ] Add a form');
    assert.deepEqual([...titles, ...remarks], ['Add a port', 'Add a log', 'Add a form']);
  });

  it("are steps of headings with spec-kit's ids", () => {
    assert.deepEqual(read('## T001: A\n- [ ] Try\n## T002: B\n## T003: C\n## Sign-off\n- [ ] Ask').titles, [
      'T001: A',
      'T002: B',
      'T003: C',
    ]);
  });
});

describe('what a reading does not account for', () => {
  const NAMED = {
    '- [ ] A\n\n| Page | Ready |\n|-|-|\n| Cart | [ ] |': /^5: This open box is part of no task/,
    '- [ ] A\n- Acceptance criteria\n  - [ ] B\n  - [ ] C': /^3: 2 open boxes here are part of no task/,
    '## Task 1: A\nStatus: done\n- [ ] B\n## Task 2: C': /^3: This open box is part of no task/,
    '# Shop\n- [ ] A\n## Add a search box\nIt filters.': /^3: What looks like work is no task/,
    '- [ ] A\n## Known bugs\n- The cart is slow': /^2: No task is taken/,
    '- [ ] A\n## Cart\n- Add a total\n- Fix the tax': /^2: No task is taken/,
    '- [ ] A\n\nTODO: the logo': /^3: No task is taken/,
    '- [ ] A\n## Future plans\n- [ ] B': /^2: "Future" changes nothing/,
    '- [ ] A\n## Cart ✅\n- [ ] B': /^2: "✅" changes nothing/,
    '## Pay\nThis is on hold until May.\n- [ ] A': /^2: "is on hold" changes nothing/,
    '- [ ] T001 A\n## Notes\n- T001 is optional': /^3: "is optional" changes nothing/,
    '- [ ] Draw charts (stretch goal)': /^1: "stretch" changes nothing/,
    '- [ ] A\n  Status: deferred': /^1: "deferred" changes nothing/,
    '- [ ] Pay, which depends on the cart\n- [ ] Cart': /^1: "depends on the cart" makes no task wait/,
    'The cart must be done first.\n\n- [ ] Pay\n- [ ] Cart': /^1: "must be done first" makes no task wait/,
    '## Phase 1\n- [ ] A\n## Phase 2 (parallel with 1)\n- [ ] B': /^3: The tasks under this heading wait/,
    '- Checkout:\n  - Add a port\n  - Add a log': /^1: This bullet is taken for one task/,
    '- [ ] A\n## Deployment (user action)\n- [ ] B': /^2: "user action" changes nothing/,
    '## Test phase\n- [ ] A\n## Release phase\n- [ ] B': /^3: "Release phase" makes no task wait/,
    '## Sequential files\n- [ ] A\n- [ ] B': /^1: "Sequential" makes no task wait/,
    '- [ ] A\n## Final touches\n- [ ] B': /^2: "Final touches" makes no task wait/,
    '## Runde 1\n- [ ] A\n## Runde 2\n- [ ] B': /^3: "Runde 2" makes no task wait/,
    '# TODO for this branch\n- One\n- Two\n# Commit message\nIt adds a flag.':
      /^4: No task is taken from what begins on line 4\./,
    '- [ ] A\n## Fehler\n- Der Korb ist leer\n## Wünsche\nEin Logo.': /^2: No task is taken from what begins on lines 2, 4\./,
    '## Bugs\n- It is slow\n## Hosting\n- We are on a small server': /^4: Bullets that may be notes/,
    '## Phase 1\n- [ ] A\n## Phase 2\n- [ ] B\n## Zum Schluss\n- [ ] C': /^6: Tasks that are in no phase/,
    '## [TODO] Add a cart\n## [DONE] Add a logo\n## [MAYBE] Add a map': /^3: A status that is not known/,
    '- [ ] A\n\n> - [ ] B': /^3: This open box is part of no task/,
    '## Task 1: A\n## Task 2: B\n## Logo\nIn blue.': /^3: No task is taken/,
    '- [ ] A\n## Notes\nNext steps:\n- A logo': /^4: No task is taken/,
    '## Korb\n- [x] T001 A\n## Übersicht\n- [ ] T001 A': /^4: An item under another heading has the same id/,
    '## Vorab\n- [ ] A\n## Phase 1\n- [ ] B\n## Phase 2\n- [ ] C': /^2: Tasks that are in no phase/,
    '- [ ] A\n\nThe logo is too pale\n- [ ] B\n\nThe cart is too slow': /^3: No task is taken from what begins on lines 3, 6\./,
    '# Shop\n## Work\n- [x] T1 A\n- [ ] T2 B\n## Summary\n- [ ] T1 A\n- [ ] T2 B': /^6: 2 items here are taken for notes/,
    '- [ ] ~~Einen Korb einbauen~~ Ist schon da': /^1: "~~Einen Korb einbauen~~" changes nothing/,
    'TEIL 1\n\n1. Add a cart\n\nTEIL 2\n\n1. Add a logo': /^5: "TEIL 2" makes no task wait/,
    '- [ ] Carry out phase 1\n- [ ] Carry out phase 2': /^2: "Carry out phase 2" makes no task wait/,
    '- Korb (klar)\n- Logo (klar)\n- Kasse': /^1: A status that is not known, or a mark/,
    '- Korb 👍\n- Kasse': /^1: A status that is not known, or a mark/,
    '- [ ] A\n\nThe logo needs another colour\n- [ ] B': /^3: No task is taken from what begins on line 3\./,
    '- Korb\n- Kasse\n\n**Danach:**\n- [ ] Logo': /^1: No task is taken from what begins on line 1\./,
    '- [ ] A\n## Ошибки\nКорзина пуста.': /^2: No task is taken/,
    'Hazlas en orden.\n## Fase 1\n- [ ] A\n## Fase 2\n- [ ] B': /^1: "en orden" makes no task wait/,
    '## 1. Korb\n- Add a port\n- Add a log\n## Kasse\n- Add a form': /^2: Bullets that may be notes or steps/,
    '- Add a cart\n- Added a logo': /^2: What reads like work that is done/,
    '- [ ] Mend the build, do this first\n- [ ] B': /^1: "do this first" makes no task wait/,
    '- [ ] S-01 Korb\n- [ ] S-02 Kasse, erst nach S-01': /^2: Another task is named, and not waited for/,
    '- [ ] S-01 Cart\n- [ ] S-02 Pay\n## This week\n- [ ] S-01 Cart': /^4: An item under another heading has the same id/,
    '## Shop\n- [ ] Add a cart\n## This week\n- [ ] Add a cart': /^4: An item under another heading/,
    '- [ ] A\n- [ ] B\n## Suggested order\nUS2 → US1': /^3: "Suggested order" makes no task wait/,
    '## Before the move\n- [ ] A\n## Server\n- [ ] B': /^1: "Before the move" makes no task wait/,
    '## Cart\nSize: S\n## Pay\nSize: M\n## Tax\nSize: L\n## Thanks\nTo all.\n## Empty': /^7: A heading without the fields/,
    '- Add a\n- Add b\n- C (after add)': /^3: .* could mean the tasks on lines 1, 2, so none is waited for/,
    '# Shop\n## Cart\n- Add a total\n## Phone controls\n## Logo\n- Add one': /^4: What looks like work is no task/,
    '# TODO\nBUG: the menu is hidden\n## Cart\n- [ ] A': /^2: No task is taken/,
    '- [ ] Move it\n- [ ] Delete the copy once that is done': /^2: "once that is done" makes no task wait/,
    '## Phase 1: Cart\n- [ ] A\n## Phase 2: Tax\n- [ ] B\n## Progress\n- [ ] Phase 1: Cart (0/1)\n- [ ] Phase 2: Tax (0/1)':
      /^6: 2 items here are taken for notes/,
    '- [ ] A\n## Deployment checklist\nBefore you deploy:\n- [ ] Backups': /^4: The boxes here look like criteria/,
    '- [ ] A\n## Combined epic acceptance criteria\n- [ ] A chart': /^3: 1 item here is taken for a note/,
    '- [ ] A\n## Notes\nTo fix:\n- The logo is pale': /^4: No task is taken/,
    '> Add a shopping cart\n\nAlso:\n- Add a logo': /^1: No task is taken/,
    '## Logo (Do First)\n- [ ] A\n## Cart\n- [ ] B': /^1: "Do First" makes no task wait/,
    '- [ ] Keep backups deferred until May': /^1: "deferred until" changes nothing/,
    '- [x] 2. Cart\n- [ ] 2. Cart\n- [ ] 3. Tax': /^2: A ticked item has the same number and title/,
    '- [ ] Test it\n- [ ] Write it up once the testing is complete': /^2: "once the testing is complete" makes no task wait/,
    '## Critical, must address before V2\n- [ ] A\n## Logo\n- [ ] B': /^1: "must address before" makes no task wait/,
    '- [ok] Cart\n- Logo': /^1: \[ok\] is taken to mean done/,
    '- [ ] A\n## Release checklist\n- [ ] Tag it': /^3: The boxes here look like criteria/,
    '- [ ] A\n## At the end\n- [ ] All tests pass\n- [ ] The page is fast': /^3: The boxes here look like criteria/,
    '- [ ] Create the [Entity1] model': /^1: This looks like part of a template/,
    '## 1. Slow cart\n- [ ] A\n- [ ] B\n## 2. Pale logo\n- [ ] C': /^1: Each box under this numbered heading/,
    '- [ ] A\n- [ ] Sound (deferred)': /^2: This item is left out, as its words say/,
  };
  for (const [text, pattern] of Object.entries(NAMED))
    it(`is named, once, in ${JSON.stringify(text)}`, () => {
      const { remarks } = read(text);
      assert.equal(remarks.length, 1, remarks.join('\n'));
      assert.match(remarks[0], pattern);
    });

  for (const text of [
    '# Plan\n## High priority\n- [ ] Add a cart\n## Backlog\n(None)\n## Notes\n- Use pnpm\n- Run the tests',
    '- Add a client (async)\n- Add a cart',
    '- [ ] T001 A\n## T001: A\n**Acceptance criteria:**\n- [ ] It sums\n- [ ] It rounds',
    '- [ ] Show which users are blocked\n- [ ] Sort the rows in order\n- [ ] Defer the images\n- [ ] Later',
    '## Phase 1: Base (Blocking Prerequisites)\n- [ ] T001 A\n- [ ] T002 B\n## Execution order\n- Setup comes first',
  ])
    it(`is nothing in ${JSON.stringify(text)}`, () => assert.deepEqual(read(text).remarks, []));
});
