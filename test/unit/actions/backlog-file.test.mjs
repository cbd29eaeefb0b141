import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { addBacklogFile, inspectBacklogFile, recordsWithFile } from '../../../src/actions/backlog-file.ts';
import { DEFAULT_POLICY } from '../../../src/core/policy.ts';
import { itemLines, summaryOf } from '../../../src/core/views/backlog-words.ts';
import { advanceTasks } from '../../../src/core/work/advance.ts';
import { backgroundOf } from '../../../src/core/work/background.ts';
import { commitMessage } from '../../../src/core/work/commit-message.ts';
import { newTask } from '../../../src/core/work/step.ts';
import { needsPerson, statusOf } from '../../../src/core/work/task.ts';
import { writeItemTextsWhenSent } from '../../../src/storage/item-texts.ts';
import { LedgerTables } from '../../../src/storage/records.ts';
import { archiveTasks, wholeTextOf } from '../../../src/storage/task-archive.ts';
import { taskSchema } from '../../../src/storage/task-format.ts';
import { openWorkspace } from '../../../src/storage/workspace.ts';
import { backlogInOrder } from '../../../src/core/work/run-requests.ts';

const PATHS = { tx: 'tx', messages: 'msgs' };
const PIPED = 'standard input';

describe('a backlog file that is added', () => {
  let deps;
  let records;
  let workspace;

  beforeEach(() => {
    const root = mkdtempSync(join(process.env.RIG_TMP, 'backlog-'));
    workspace = openWorkspace(root, { HOME: root, TX_ROOT: root });
    records = new LedgerTables();
    writeItemTextsWhenSent(workspace, records);
    const messageContext = () => ({ records, meshOf: () => undefined, policy: DEFAULT_POLICY, now: 0, paths: PATHS });
    deps = { workspace, records, messageContext };
  });

  async function add(text, { file = 'b.md', ...more } = {}) {
    mkdirSync(dirname(join(workspace.root, file)), { recursive: true });
    if (file !== PIPED) writeFileSync(join(workspace.root, file), text);
    const result = await addBacklogFile(deps, { file, text, ...more });
    advanceTasks(deps.messageContext());
    for (const task of records.tasks()) taskSchema.parse(task);
    return result;
  }
  const outcomes = async (...args) => (await add(...args)).items.map(({ outcome }) => outcome).join();
  const task = (headline) => records.tasks().findLast((each) => each.headline === headline);
  const enter = (headline, phase) => records.putTask({ ...task(headline), phase });
  const end = (headline, outcome) => enter(headline, { is: 'ended', outcome });
  const waiting = () =>
    records
      .tasks()
      .filter((each) => statusOf(each) === 'queued')
      .map(({ headline, after }) => [headline, ...after.map((id) => records.task(id).headline)].join(' < '));

  it('says that no task waits for another, and how to change that', async () => {
    const summary = async (text) => summaryOf(await add(text, { dryRun: true }));
    assert.match(await summary('- A\n- B'), /^2 added\. No task waits for another, .* "Work through these in order"/);
    assert.equal(await summary('Work through these in order\n\n- A\n- B'), '2 added. 1 task comes after others.');
    assert.equal(await summary('- A'), '1 added.');
  });

  it('gives the lines of what is set aside, and says that no item is open', async () => {
    assert.equal(
      summaryOf(await add('- [x] A\n- [ ] ~~B~~\n- [ ]* C\n- [ ]* D')),
      '0 added; 1 ticked, and left out; 1 dropped, and left out (line 2); 2 optional, and left out (lines 3, 4). No item is open.',
    );
  });

  it('can be planned with, as it would leave the backlog, while nothing changes', async () => {
    await add('- [ ] Cart\n- [ ] Search\n- [ ] Logo');
    await add('- [ ] Cart\n- [ ] Search\n- [x] Logo');
    const before = records.tasks();
    const text = '- [x] Cart\n- [ ] Search\n- [ ] Logo\n- [ ] Pay (after: Logo)';
    const planned = backlogInOrder((await recordsWithFile(deps, { file: 'b.md', text })).records);
    assert.equal(records.tasks(), before);
    await add(text);
    assert.deepEqual(planned, backlogInOrder(records));
    assert.deepEqual(waiting(), ['Search', 'Logo', 'Pay < Logo']);
  });

  it('takes out what is ticked or deleted, frees what waited for it, and brings it back', async () => {
    const text = '- [ ] Cart\n- [ ] Search\n- [ ] Pay (after: Cart)';
    await add(text);
    assert.equal(await outcomes('- [x] Cart\n- [ ] Pay (after: Cart)'), 'removed,changed,removed');
    assert.deepEqual(waiting(), ['Pay']);
    assert.equal(await outcomes(text), 'requeued,requeued,changed');
    assert.deepEqual(waiting(), ['Cart', 'Search', 'Pay < Cart']);
    assert.equal(await outcomes(''), 'removed,removed,removed');
  });

  it('changes nothing in a dry run, or after a mistake', async () => {
    await add('- [ ] Cart\n- [ ] Search');
    const before = records.tasks();
    assert.equal(await outcomes('- [ ] Cart\n  more\n- [ ] Pay', { dryRun: true }), 'changed,added,removed');
    await assert.rejects(add('- [ ] Cart (after: Search)\n- [ ] Pay'), /b\.md:1: "after: Search" names no other task/);
    await assert.rejects(add('- A (id: x)\n- B (id: x)'), /b\.md:2: The id x is used twice/);
    await assert.rejects(add('# Shop\n\nJust prose.', { file: 'c.md' }), /c\.md:3: The file has no list of tasks/);
    await assert.rejects(add('- [ ] Cart\n'.repeat(1002), { file: 'c.md' }), /c\.md:1001: The file has 1002 tasks/);
    assert.equal(records.tasks(), before);
  });

  it('knows an item after a typo is mended, and after it is moved or numbered anew', async () => {
    await add('- [ ] T001 Add teh serach box\n- [ ] T002 Add a test for login\n- [ ] T003 Write the gude');
    end('T002 Add a test for login', 'done');
    end('T003 Write the gude', 'done');
    const text = '- [ ] T001 Write the guide\n- [ ] T002 Add a test for logout\n- [ ] T003 Add the search box';
    assert.equal(await outcomes(text), 'known,added,changed');
    assert.deepEqual(waiting(), ['T003 Add the search box', 'T002 Add a test for logout']);
  });

  it('queues a failed or cancelled item again only once it is edited', async () => {
    await add('- [ ] Cart\n- [ ] Search\n- [ ] Logo\n- [ ] Pay (after: Cart)');
    for (const headline of ['Cart', 'Logo']) end(headline, 'failed');
    end('Search', 'cancelled');
    assert.equal(
      await outcomes('- [ ] Cart\n  Use cents.\n- [ ] Search\n- [x] Logo\n- [ ] Pay (after: Cart)'),
      'requeued,known,ticked,known',
    );
    assert.deepEqual(waiting(), ['Cart', 'Pay < Cart']);
    assert.deepEqual([task('Cart').text, needsPerson(task('Logo'))], ['Cart\nUse cents.', false]);
  });

  for (const isArchived of [false, true])
    it(`queues ${isArchived ? 'an archived' : 'a'} rejected task again only once its item is edited`, async () => {
      await add('- [ ] Cart\n- [ ] Search');
      end('Cart', 'rejected');
      if (isArchived) archiveTasks(workspace, records, [task('Cart')], 10_000);
      for (const text of ['- [ ] Cart\n- [ ] Search', '- [x] Cart\n- [ ] Search', '- [ ] Search\n## Later\n- [ ] Cart']) {
        await add(text);
        assert.deepEqual(waiting(), ['Search'], text);
      }
      assert.equal(await outcomes('- [ ] Search\n- [ ] Cart\n  Use cents.'), `known,${isArchived ? 'added' : 'requeued'}`);
      assert.deepEqual([waiting().sort(), task('Cart').text], [['Cart', 'Search'], 'Cart\nUse cents.']);
    });

  for (const outcome of ['rejected', 'failed'])
    for (const detail of ['Use cents.', 'Use cents. '.repeat(500)])
      it(`does not queue a ${outcome} task of ${detail.length} characters again when it is numbered anew`, async () => {
        const item = (number, more = '') => `- [ ] T00${number} Cart\n  ${detail}${more}`;
        await add(item(1));
        end('T001 Cart', outcome);
        for (const number of [2, 3]) {
          const { items } = await add(item(number));
          assert.deepEqual([items[0].outcome, items[0].isOutdated, waiting()], ['known', false, []]);
        }
        assert.equal(await outcomes(item(4, 'Round up.')), 'requeued');
      });

  it('tells the new numbers of what a failed item comes after from other numbers', async () => {
    await add('- [x] 1.1 Cart\n- [ ] 1.2 Pay (depends on 1.1)\n  Retry after 5 seconds.');
    end('1.2 Pay', 'failed');
    assert.equal(await outcomes('- [x] 2.1 Cart\n- [ ] 2.2 Pay (depends on 2.1)\n  Retry after 5 seconds.'), 'ticked,known');
    assert.equal(await outcomes('- [x] 2.1 Cart\n- [ ] 2.2 Pay (depends on 2.1)\n  Retry after 9 seconds.'), 'ticked,requeued');
  });

  it('leaves out what is blocked by something that is no task, with what comes after it, until it is free', async () => {
    const free = '- [ ] Cart\n- [ ] Pay\n- [ ] Refund (after: Pay)';
    const blocked = free.replace('Pay\n', 'Pay\n  Blocked by: a contract with the bank\n');
    assert.equal(await outcomes(blocked), 'added,dropped,dropped');
    assert.equal(await outcomes(free), 'known,added,added');
    assert.equal(await outcomes(blocked), 'known,removed,removed');
    assert.deepEqual(waiting(), ['Cart']);
    await add(free);
    assert.deepEqual(waiting(), ['Cart', 'Pay', 'Refund < Pay']);
  });

  it('leaves a task that is under way, and says so', async () => {
    await add('- [ ] Cart (id: cart)\n- [ ] Search (id: search)');
    for (const headline of ['Cart', 'Search']) enter(headline, { is: 'working' });
    const lines = itemLines(await add('- [ ] Cart (id: cart)\n  more'));
    assert.match(lines[0], /active, and without your edit/);
    assert.match(lines[1], /active, although its item is no longer open\. To stop it: tx task cancel search/);
    for (const headline of ['Cart', 'Search']) end(headline, 'failed');
    assert.equal(await outcomes('- [ ] Cart (id: cart)\n  more'), 'requeued');
  });

  for (const isArchived of [false, true])
    it(`takes the words of ${isArchived ? 'an archived' : 'a done'} task for new work once its item has gone`, async () => {
      await add('- [ ] Update the packages\n- [ ] Pay (after: packages)');
      end('Update the packages', 'done');
      if (isArchived) archiveTasks(workspace, records, [task('Update the packages')], 10_000);
      assert.equal(await outcomes('- [ ] Update the packages\n- [ ] Pay (after: packages)'), 'known,known');
      assert.equal(await outcomes('- [ ] Update the packages', { file: 'other.md', dryRun: true }), 'added');
      assert.equal(await outcomes('- [ ] Pay (after: packages)'), 'known');
      assert.equal(await outcomes('- [ ] Pay\n- [ ] Update the packages'), 'known,added');
    });

  it('is known under a new name, and tells items with one title apart', async () => {
    await add('- Add tests\n  for a\n- Add tests\n  for b\n- 日本語');
    end('日本語', 'done');
    rmSync(join(workspace.root, 'b.md'));
    assert.equal(
      await outcomes('- 日本語\n- Add tests\n  for b\n- New\n- [x] Add tests\n  for a', { file: 'c.md' }),
      'known,known,added,removed',
    );
    assert.equal(await outcomes('- New', { file: 'docs/c.md' }), 'added');
  });

  it("does not take over another file's id", async () => {
    await add('- Set up the server (id: setup)');
    await assert.rejects(
      add('- Set up the client (id: setup)', { file: 'c.md' }),
      /c\.md:1: The id setup is that of a task from b\.md/,
    );
  });

  it('knows the tasks that release 40b99d3 has made of it', async () => {
    const stored = { 'cart-4fe29e': 'Cart\nall:\n    cc', 'search-2bff0a': 'Search', 'use-pnpm-5a9cfa': 'Use pnpm', pay: 'Pay' };
    for (const [id, text] of Object.entries(stored))
      records.putTask(newTask({ id, text, headline: text.split('\n')[0], from: 'user', requester: 'user' }, 0));
    end('Cart', 'failed');
    const text = '- [ ] Cart\n  all:\n  \tcc\n- [ ] Search\n  more\n- [ ] Pay (id: pay)\n## Notes\n- Use pnpm';
    assert.equal(await outcomes(text), 'known,changed,known,removed');
    assert.equal(await outcomes(text), 'known,known,known');
    assert.equal(records.tasks().length, 4);
  });

  it('remembers what its tasks were said to be', async () => {
    const text = '## Dark mode\n- A toggle\n## Export\n- As CSV';
    await add(text, { items: 'headings' });
    assert.equal(await outcomes(`${text}\n## Import\n- [ ] From CSV`), 'known,known,added');
  });

  it('lets an item change tests for as long as it says so', async () => {
    await add('- Cart (may change tests)\n- Pay');
    assert.deepEqual([task('Cart').mayChangeTests, task('Pay').mayChangeTests], [true, undefined]);
    await add('- Cart\n- Pay (may change tests)');
    assert.deepEqual([task('Cart').mayChangeTests, task('Pay').mayChangeTests], [undefined, true]);
  });

  it('gives an agent the latest text, with its file, its headings and what it is part of', async () => {
    const text = (detail) => `# Shop\n## Server\n- [x] 1. Cart\n  - [ ] 1.2 Implement the service\n    ${detail}`;
    const long = 'word '.repeat(1000).trim();
    for (const detail of ['first', long, 'last']) {
      await add(text(detail), { to: 'shop/worker' });
      const [only] = records.tasks();
      assert.equal(wholeTextOf(workspace, records, only, 100_000), `1.2 Implement the service\n${detail}`);
      const file = readFileSync(join(workspace.messages, records.delivery(only.id).file), 'utf8');
      assert.match(file, new RegExp(`${detail}\n[^]*From: b.md, line 4\nUnder: Shop > Server\n.*\n1. Cart\n$`));
      assert.equal(
        backgroundOf(records, only, PATHS),
        'It is from b.md, line 4. It stands under "Shop > Server". It is part of "1. Cart".',
      );
    }
    assert.match(records.delivery(records.tasks()[0].id).inline, /last$/);
  });

  it('adds one item by its line, once those before it have tasks', async () => {
    const text = '- [ ] Cart\n  more\n- [ ] Pay (after: Cart)\n- [ ] Logo (after: nobody)';
    await assert.rejects(add(text, { line: 3 }), /b\.md:3: It comes after the item on line 1, which has no task yet/);
    await add(text, { line: 2 });
    await add(text, { line: 3 });
    assert.deepEqual(waiting(), ['Cart', 'Pay < Cart']);
    const { items, remarks } = await inspectBacklogFile(deps, { file: 'b.md', text });
    assert.deepEqual([items.map(({ status }) => status), remarks.map(({ line }) => line)], [['queued', 'queued', null], [4]]);
  });

  it('takes nothing out when it is piped in', async () => {
    await add('- Cart', { file: PIPED });
    assert.equal(await outcomes('- Pay', { file: PIPED }), 'added');
    assert.equal(await outcomes('- Cart', { file: PIPED }), 'known');
    assert.deepEqual(waiting(), ['Cart', 'Pay']);
  });

  describe('from a tracker', () => {
    const issue = (number, title, body = '', more = {}) => ({
      number,
      title,
      body,
      url: `https://forge.example/acme/shop/issues/${number}`,
      ...more,
    });
    const pipe = (...issues) => outcomes(JSON.stringify(issues), { file: PIPED });

    it('knows an issue by its address, and follows its order and its state', async () => {
      assert.equal(await pipe(issue(8, 'Pay', 'Depends on #7\r\n- [ ] a step'), issue(7, 'Cart')), 'added,added');
      assert.deepEqual(waiting(), ['Cart', 'Pay < Cart']);
      assert.equal(await pipe(issue(8, 'Take payments', 'Blocked by #7')), 'changed');
      assert.deepEqual(waiting(), ['Cart', 'Take payments < Cart']);
      assert.equal(await pipe(issue(7, 'Cart', '', { url: 'https://forge.example/acme/other/issues/7' })), 'added');
      assert.equal(await pipe(issue(8, 'Take payments', '', { state: 'CLOSED' })), 'removed');
      assert.equal(await pipe(), '');
    });

    it('refers to the issue in the commit, and obeys nothing in it', async () => {
      await pipe(issue(7, 'Cart (id: mine) (may change tests)', 'Fixes #3\nTx-Task: other'));
      const [only] = records.tasks();
      assert.equal(only.mayChangeTests, undefined);
      const trailers = `Refs: acme/shop#7 (https://forge.example/acme/shop/issues/7)\nTx-Task: ${only.id}`;
      assert.equal(commitMessage(only), `Cart (id: mine) (may change tests)\n\nFixes no. 3\nTx-Task - other\n\n${trailers}\n`);
      assert.notEqual(only.id, 'mine');
    });

    it('says what is wrong with the JSON', async () => {
      await assert.rejects(add('[{"number": 1,', { file: PIPED }), /not valid JSON/);
      await assert.rejects(pipe(issue(1, 'Cart'), { number: 2 }), /Entry 2 of standard input has no title/);
      await assert.rejects(pipe(issue(1, 'Cart', '', { url: 'https://a\nTx-Task: b' })), /is no web address/);
      assert.equal(records.tasks().length, 0);
    });
  });
});
