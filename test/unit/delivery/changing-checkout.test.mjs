// What has been accepted must outlast real git and real prettier at work on the folder.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'prettier';
import { noticesOf } from '../../../src/core/views/notices.ts';
import { markArrived } from '../../../src/core/work/protocol.ts';
import { wordsOf } from '../../../src/core/messages/same-words.ts';
import { archiveOld } from '../../../src/storage/archive.ts';
import { restoreText } from '../../../src/storage/kept-texts.ts';
import { keepOwnText } from '../../../src/storage/own-texts.ts';
import { formatMessage } from '../../../src/storage/message-file.ts';
import { writeMessage } from '../../../src/storage/outgoing.ts';
import { ChangeWatcher } from '../../../src/system/change-watcher.ts';
import { anAgent, inboxOf, scratchEach } from '../../support/fixtures.mjs';
import { until } from '../../support/until.mjs';

const UNTIDY = `Rename the *old* and __older__ totals, which is a first line of such a length that a formatter may well want to wrap it.

Steps
=====
* one
* two
    + nested_name * 2

1) first
7) second

> quoted
lazily

|a|b|
|-|:-:|
|1|[link](<http://example.invalid/a> 'title')|

***
~~~js
const half = x => {return {'a':x*.50,b:0XFF}}
~~~
`;
const HEADLINE = "'Rename the totals in the checkout page and in all of the reports that the finance team reads each day'";
const YEAR_MS = 365 * 86_400_000;
const lastYear = () => new Date(Date.now() - YEAR_MS);
const byHand = (fields, body = UNTIDY) => `---\nto:   mesh/one\ntype: task\n${fields}\n---\n${body}`;

describe('the words of a text', () => {
  for (const proseWrap of ['preserve', 'always', 'never']) {
    it(`are the same after prettier, with proseWrap ${proseWrap}`, async () => {
      for (const text of [byHand(`headline: ${HEADLINE}`), `\n${byHand('msg-id: "a"')}`]) {
        const formatted = await format(text, { parser: 'markdown', proseWrap });
        assert.notEqual(formatted, text);
        assert.equal(wordsOf(formatted), wordsOf(text));
      }
    });
  }

  it('differ in a sign, a number or a letter', () => {
    const texts = ['x > 1', 'x < 1', 'x > -1', 'x > 1.1', 'x > 1.10', 'X > 1', 'x != 1', 'x = 1', '👍', '👎'];
    assert.equal(new Set(texts.map(wordsOf)).size, texts.length);
  });
});

describe('a checkout that changes', () => {
  scratchEach();
  let workspace;
  let runtime;
  let inbox;
  let watcher;

  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: workspace.root,
      env: workspace.env,
      stdio: 'pipe',
    });
  const pathOf = (file) => join(workspace.messages, file);
  const ids = () => runtime.records.deliveries().map(({ id }) => id);
  const problems = () => runtime.problems.notices().map(({ text }) => text);

  function stop() {
    inbox.close();
    watcher.close();
  }

  function start(context) {
    runtime = context.runtime();
    watcher = new ChangeWatcher();
    inbox = inboxOf(runtime, watcher);
  }

  function changeSupervisor(context) {
    runtime.ledger.store();
    stop();
    start(context);
  }

  /** Resolves once the ledger knows every file as it is now. */
  function takeIn() {
    const isKnown = (name) =>
      !name.endsWith('.md') || runtime.records.files.get(name)?.size === readFileSync(pathOf(name)).length;
    const isDone = () => !inbox.waiting && readdirSync(workspace.messages).every(isKnown);
    return until(() => {
      inbox.check();
      return isDone();
    }, 'the files to be taken in');
  }

  async function sendByTx(body = UNTIDY) {
    const id = writeMessage(workspace, { to: 'mesh/one', from: 'user', type: 'task' }, body, { byPerson: true });
    await takeIn();
    return runtime.records.delivery(id);
  }

  async function sendByHand(context, fields, body) {
    context.write(pathOf('note.md'), byHand(fields, body));
    await takeIn();
    return runtime.records.deliveries().at(-1);
  }

  function finish(delivery) {
    markArrived(runtime.records, delivery, 'delivered', Date.now());
    runtime.records.updateAgent('mesh/one', (agent) => ({ ...agent, task: undefined }));
  }

  const reformat = async (path) =>
    writeFileSync(path, await format(readFileSync(path, 'utf8'), { parser: 'markdown', proseWrap: 'always' }));

  beforeEach(function () {
    ({ workspace } = this);
    workspace.env.PATH = process.env.PATH;
    git('init', '-b', 'main');
    git('commit', '--allow-empty', '-m', 'Begin');
    start(this);
    runtime.records.putAgent(anAgent());
  });
  afterEach(stop);

  for (const [writer, send] of Object.entries({
    tx: () => sendByTx(),
    hand: (context) => sendByHand(context, `msg-id: note\nheadline: ${HEADLINE}`),
  })) {
    it(`makes no second message of a file by ${writer} that is reformatted, copied, renamed or restored from the archive`, async function () {
      const delivery = await send(this);
      const original = readFileSync(pathOf(delivery.file));
      finish(delivery);
      await reformat(pathOf(delivery.file));
      await takeIn();
      changeSupervisor(this);
      copyFileSync(pathOf(delivery.file), pathOf('copy.md'));
      renameSync(pathOf(delivery.file), pathOf('renamed.md'));
      await takeIn();
      assert.deepEqual(ids(), [delivery.id]);

      for (const name of ['copy.md', 'renamed.md']) runtime.records.putFile(name, null);
      rmSync(workspace.messages, { recursive: true });
      runtime.records.removeTask(delivery.id);
      assert.equal(archiveOld(workspace, runtime.records, Date.now() + YEAR_MS), 1);
      changeSupervisor(this);
      this.write(pathOf(delivery.file), original);
      await takeIn();
      assert.deepEqual(ids(), []);
    });
  }

  it('makes no second message of a file by tx that is given other words, and says so', async () => {
    const { id, file } = await sendByTx('Paint it red');
    writeFileSync(pathOf(file), readFileSync(pathOf(file), 'utf8').replaceAll('red', 'green'));
    await takeIn();
    assert.deepEqual(ids(), [id]);
    assert.match(problems()[0], /Not delivered: 1 message file .* with other words/);
  });

  it('does not retry a dead letter that is reformatted, but does one that is mended', async function () {
    runtime.records.putAgent(anAgent('else/one'));
    const path = this.write(pathOf('note.md'), `---\nto: one\nmsg-id: note\n---\n${UNTIDY}`);
    await takeIn();
    await reformat(path);
    await takeIn();
    assert.deepEqual(ids(), ['note']);
    writeFileSync(path, readFileSync(path, 'utf8').replace('to: one', 'to: mesh/one'));
    await takeIn();
    assert.deepEqual(
      runtime.records.deliveries().map(({ state }) => state),
      ['discarded', 'queued'],
    );
  });

  it('takes the same words for a second message if tx sends them again, or a second file has them and no id', async function () {
    await sendByTx('Carry on');
    await sendByTx('Carry on');
    for (const name of ['1.md', '2.md']) this.write(pathOf(name), byHand('from: user', 'Carry on\n'));
    await takeIn();
    renameSync(pathOf('2.md'), pathOf('3.md'));
    await takeIn();
    assert.equal(ids().length, 4);
  });

  it("keeps a waiting message's text when another takes its file's name", async function () {
    await sendByHand(this, 'headline: Job', '1\n2\n3\n4\nred\n');
    await sendByHand(this, 'headline: Job', '1\n2\n3\n4\ngreen\n');
    const endings = runtime.records.deliveries().map(({ file }) => readFileSync(pathOf(file), 'utf8').match(/(\w+)\n$/)[1]);
    assert.deepEqual(endings, ['red', 'green']);
  });

  it('learns the files that an earlier release took in', async function () {
    const { id, file } = await sendByHand(this, 'from: user');
    const { size, hash } = runtime.records.files.get(file);
    runtime.records.putFile(file, { size, hash });
    rmSync(join(workspace.private, 'texts'), { recursive: true });
    changeSupervisor(this);
    await takeIn();
    git('clean', '-fdx');
    await takeIn();
    await reformat(pathOf(file));
    await takeIn();
    assert.deepEqual(ids(), [id]);
  });

  it("gets back the files of an open task, a waiting message and the supervisor's own text after git clean", async function () {
    const task = await sendByTx();
    markArrived(runtime.records, task, 'delivered', Date.now());
    const waiting = await sendByTx('Next');
    const files = [task.file, waiting.file, keepOwnText(workspace, 'tx9', 'Review this')];
    const contents = () => files.map((file) => readFileSync(pathOf(file), 'utf8'));
    const before = contents();
    git('clean', '-fdx');
    assert.ok(!existsSync(workspace.shared));
    changeSupervisor(this);
    assert.ok(restoreText(workspace, files[2]));
    await takeIn();
    assert.deepEqual([contents(), ids(), String(git('status', '--porcelain'))], [before, [task.id, waiting.id], '']);
  });

  it('takes committed files for history, and a new message over one of them for new', async function () {
    git('switch', '-c', 'old');
    this.write(pathOf('dated.md'), byHand(`timestamp: ${lastYear().toISOString()}`));
    this.write(pathOf('note.md'), byHand('from: user', 'No date\n'));
    this.write(pathOf('by-tx.md'), formatMessage({ to: 'mesh/one', 'msg-id': 'a', timestamp: lastYear().toISOString() }, 'Old'));
    git('add', '-f', '.ai');
    git('commit', '-m', 'Keep the messages');
    git('switch', 'main');
    git('switch', 'old');
    await takeIn();
    assert.deepEqual(ids(), []);
    assert.match(problems().join(), /Not delivered: .* came from a checkout or a backup/);
    await sendByHand(this, 'msg-id: new', 'Something new\n');
    assert.deepEqual(ids(), ['new']);
  });

  it('delivers a hand-written file with a made-up timestamp, but not one that is old by its own time too', async function () {
    const old = this.write(pathOf('old.md'), byHand(`msg-id: old\ntimestamp: ${lastYear().toISOString()}`));
    utimesSync(old, lastYear(), lastYear());
    await sendByHand(this, `msg-id: new\ntimestamp: ${lastYear().toISOString()}`);
    assert.deepEqual([ids(), runtime.records.files.get('old.md').history], [['new'], true]);
  });

  it('takes in many files in turns and in order, and lists only some of those that fail', async function () {
    const names = Array.from({ length: 1300 }, (_, index) => `m${index}`);
    for (const id of names)
      this.write(pathOf(`${id}.md`), formatMessage({ to: 'mesh/one', 'msg-id': id, timestamp: new Date().toISOString() }, id));
    inbox.scan();
    assert.ok(ids().length < names.length);
    await takeIn();
    assert.deepEqual([ids(), runtime.records.pendingFor('mesh/one').length], [names, 1000]);
    const notices = noticesOf(runtime.records, runtime.records.openDeliveries(), runtime.meshes.get, Date.now());
    assert.deepEqual([notices.length, notices.at(-1).text.split(' ', 3).join(' ')], [201, '100 more messages']);

    // The next supervisor needs several turns to find a file among so many that was written to meanwhile.
    changeSupervisor(this);
    for (const [file, id] of Object.entries({ 'm1299.md': 'rewritten', 'n.md': 'later' }))
      this.write(pathOf(file), formatMessage({ to: 'mesh/two', 'msg-id': id, timestamp: new Date().toISOString() }, id));
    await inbox.takeIn();
    assert.deepEqual(ids().slice(-2), ['rewritten', 'later']);
  });

  it('keeps the settings of a config that is stashed, across supervisors, until the loss is accepted', function () {
    this.write(workspace.config, { state: { auto_recovery: false } });
    runtime.meshes.refresh();
    runtime.config.refresh();
    git('stash', '-u');
    assert.equal(runtime.config.refresh().policy.autoRecovery, false);
    changeSupervisor(this);
    assert.equal(runtime.config.policy.autoRecovery, false);
    assert.match(problems().join(), /config\.json has gone.*write \{\} into it/);
    this.write(workspace.config, {});
    assert.deepEqual([runtime.config.refresh().policy.autoRecovery, problems()], [true, []]);
  });

  it('says so when a stash of a tracked config switches recovery on', function () {
    this.write(workspace.config, { state: { auto_recovery: true } });
    git('add', '.tx');
    git('commit', '-m', 'Configure');
    this.write(workspace.config, { state: { auto_recovery: false } });
    runtime.meshes.refresh();
    runtime.config.refresh();
    git('stash');
    runtime.meshes.refresh();
    runtime.config.refresh();
    assert.match(problems().join(), /Automatic recovery is on again/);
  });
});
