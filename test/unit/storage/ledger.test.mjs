import assert from 'node:assert/strict';
import { appendFileSync, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { FileStore } from '../../../src/coordination/file-store.ts';
import { moveTo } from '../../../src/core/agent/agent.ts';
import { taskDetails, taskView } from '../../../src/core/views/tasks.ts';
import { jobsOf } from '../../../src/core/work/jobs.ts';
import { acceptMessage, markArrived } from '../../../src/core/work/protocol.ts';
import { advanceTasks } from '../../../src/core/work/advance.ts';
import { needsPerson } from '../../../src/core/work/task.ts';
import { newTask } from '../../../src/core/work/step.ts';
import { archiveOld, readArchive } from '../../../src/storage/archive.ts';
import { ledgerHeader, ledgerPath } from '../../../src/storage/ledger-file.ts';
import { Ledger } from '../../../src/storage/ledger.ts';
import { LedgerTables } from '../../../src/storage/records.ts';
import { readTaskArchive, taskArchivePath } from '../../../src/storage/task-archive-reader.ts';
import { writeAtomic } from '../../../src/system/files.ts';
import { anAgent, jsonLines, openLedger, scratchEach, TASK } from '../../support/fixtures.mjs';
import { until } from '../../support/until.mjs';

const message = (id, type = 'update') => ({
  id,
  file: `${id}.md`,
  from: 'user',
  to: 'mesh/one',
  type,
  headline: id,
  body: id,
  vouched: true,
});

const MIB = 1024 * 1024;
const sizeOf = ({ workspace }) => statSync(ledgerPath(workspace)).size;
/** As they are stored: without the fields that are undefined. */
const stored = (records) => JSON.parse(JSON.stringify([...records.everything()]));

describe('the ledger', () => {
  scratchEach();

  function filled(context) {
    const runtime = context.runtime();
    runtime.records.putAgent(anAgent('mesh/one', { task: TASK, nudges: 2 }));
    runtime.ledger.store();
    acceptMessage(runtime.messageContext(), message('m1'));
    runtime.ledger.store();
    return runtime;
  }

  it('opens version 1 whole', function () {
    mkdirSync(this.workspace.private, { recursive: true });
    copyFileSync(join(import.meta.dirname, '../fixtures/ledger-v1.jsonl'), ledgerPath(this.workspace));
    const { records, setAside } = openLedger(this.workspace, 0);
    const { task, nudges, awaits, intent, launch, history } = records.agent('team-0a0a0a/one');
    assert.deepEqual(
      [setAside, task.id, nudges, awaits[0].id, intent.id, launch.branch, history.length],
      [undefined, 't1', 2, 'q1', 'm2', 'tx/one', 2],
    );
    assert.deepEqual(
      [records.pendingFor('team-0a0a0a/one').map(({ id }) => id), [...records.files.keys()], records.nextSequence()],
      [['m2'], ['old.md', 'm2.md'], 4],
    );
  });

  it('carries version 1 into version 7 with its first change', function () {
    this.write(ledgerPath(this.workspace), readFileSync(join(import.meta.dirname, '../fixtures/ledger-v1.jsonl')));
    const ledger = openLedger(this.workspace, 0);
    ledger.records.queueChange({ kind: 'hello' }, 0);
    ledger.store();
    assert.match(readFileSync(ledgerPath(this.workspace), 'utf8'), /^{"format":"tx-ledger","version":7,/);
    assert.deepEqual(stored(openLedger(this.workspace, 0).records), stored(ledger.records));
  });

  it('opens version 4 whole, and carries it into version 7 with its first change', function () {
    this.write(ledgerPath(this.workspace), readFileSync(join(import.meta.dirname, '../fixtures/ledger-v4.jsonl')));
    const ledger = openLedger(this.workspace, 0);
    const tasks = ledger.records
      .tasks()
      .map(taskView)
      .map(({ id, status }) => `${id} ${status}`);
    assert.deepEqual([ledger.setAside, ledger.records.agents().length, tasks], [undefined, 1, ['notes done', 'later queued']]);
    ledger.records.queueChange({ kind: 'hello' }, 0);
    ledger.store();
    assert.match(readFileSync(ledgerPath(this.workspace), 'utf8'), /^{"format":"tx-ledger","version":7,/);
    assert.deepEqual(stored(openLedger(this.workspace, 0).records), stored(ledger.records));
  });

  it('carries over a run that 40b99d3 has left in mid-work', function () {
    this.write(ledgerPath(this.workspace), readFileSync(join(import.meta.dirname, '../fixtures/ledger-40b99d3.jsonl')));
    const ledger = openLedger(this.workspace, 0);
    const { records } = ledger;
    const phases = Object.fromEntries(
      records.tasks().map(({ id, owner, phase }) => [id, `${owner.kind} ${phase.outcome ?? phase.is}`]),
    );
    assert.deepEqual([ledger.setAside, records.run().status, jobsOf(records)], [undefined, 'running', []]);
    assert.deepEqual(phases, {
      first: 'run done',
      clash: 'run working',
      slow: 'run working',
      asker: 'run parked',
      liar: 'run failed',
      later: 'backlog waiting',
      byday: 'agent done',
    });
    const [first, clash, liar] = ['first', 'clash', 'liar'].map((id) => taskDetails(records.task(id), ''));
    assert.deepEqual([first.check.passed, first.run.merged], [true, records.run().tip]);
    assert.equal(clash.history[0].refusal, 'It conflicts with other work on night, in shared.txt.');
    assert.deepEqual(records.task('clash').run.conflicts, [{ paths: ['shared.txt'], kind: 'markers' }]);
    assert.deepEqual([liar.reason, liar.needsYou, liar.history[2].check.outcome], ['check-failed', true, 'failed']);
    assert.match(liar.detail, /^It was not merged after 3 attempts/);
    records.queueChange({ kind: 'hello' }, 0);
    ledger.store();
    assert.deepEqual(JSON.parse(JSON.stringify(records.tasks())), openLedger(this.workspace, 0).records.tasks());
  });

  it('reads a task in version 1 of the archive as it does in the ledger of that release', async function () {
    const text = readFileSync(join(import.meta.dirname, '../fixtures/ledger-40b99d3.jsonl'), 'utf8');
    const rows = new Map(
      text
        .trim()
        .split('\n')
        .flatMap((line) => JSON.parse(line).tasks ?? []),
    );
    this.write(ledgerPath(this.workspace), text);
    this.write(taskArchivePath(this.workspace, 0), JSON.stringify({ v: 1, ...rows.get('liar') }));
    const [archived] = await readTaskArchive(this.workspace);
    assert.deepEqual(taskDetails(archived, ''), taskDetails(openLedger(this.workspace, 0).records.task('liar'), ''));
  });

  it("opens version 2 whole, and version 1 of the coordinators' store", async function () {
    for (const [fixture, name] of Object.entries({
      'ledger-v2.jsonl': 'ledger.jsonl',
      'coordination-v1.json': 'coordination.json',
    }))
      this.write(join(this.workspace.private, name), readFileSync(join(import.meta.dirname, '../fixtures', fixture)));
    const { records, setAside } = openLedger(this.workspace, 0);
    const { leases, board, items } = records.coordinator('lead');
    assert.deepEqual(
      [
        setAside,
        leases[0].file,
        board.queue.length,
        items.length,
        records.outbox()[0].kind,
        records.reviews()[0].round,
        records.relays.size,
      ],
      [undefined, 'a.js', 1, 2, 'signal', 2, 1],
    );
    const { applied, boards } = await new FileStore(this.workspace.private).read(records.writer.id, ['lead']);
    assert.deepEqual([applied, boards.get('lead').leased], [records.writer.applied, board.leased]);
  });

  it('gives each task of a ledger that 55f9f61 wrote its record, and lets the open ones go on', function () {
    this.write(ledgerPath(this.workspace), readFileSync(join(import.meta.dirname, '../fixtures/ledger-55f9f61.jsonl')));
    const { records, ledger, messageContext } = this.runtime();
    const rows = () =>
      records
        .tasks()
        .map(taskView)
        .map(({ headline, status, agent }) => `${headline}: ${status}, ${agent}`);
    advanceTasks(messageContext());
    assert.deepEqual(rows(), [
      'Write the notes: done, team/one',
      'Migrate the database: failed, team/one',
      'Paint the shed: cancelled, team/one',
      'Build the cart: done, team/one',
      'The cart is built.: active, team/two',
      'Build the till: active, team/one',
      'Sweep up: queued, team/one',
      'Wait for me: queued, later/x',
      'Add a discount: active, review:loop',
      'Implement (round 1 of 10): Add a discount: active, loop/maker',
    ]);
    assert.deepEqual(
      records
        .tasks()
        .filter(needsPerson)
        .map((task) => taskView(task).detail),
      ['team/one reports "blocked": No database'],
    );
    acceptMessage(messageContext(), { ...message('r1', 'task-complete'), from: 'team/one', to: undefined });
    ledger.store();
    assert.equal(rows()[5], 'Build the till: done, team/one');
    assert.deepEqual(stored(openLedger(this.workspace, 0).records), stored(records));
  });

  it('drops a write that was cut short, and carries on after it', function () {
    filled(this);
    appendFileSync(ledgerPath(this.workspace), `{"agents":[["mesh/one",${' '.repeat(5000)}`);
    const runtime = this.runtime();
    acceptMessage(runtime.messageContext(), message('m2'));
    runtime.ledger.store();
    const { records, setAside } = openLedger(this.workspace, 0);
    assert.deepEqual([setAside, records.agent('mesh/one').nudges, records.pendingFor('mesh/one').length], [undefined, 2, 2]);
  });

  it('is set aside when corrupt, keeps what it can, and sends nothing doubtful again', function () {
    filled(this);
    appendFileSync(ledgerPath(this.workspace), 'garbage\n');
    this.write(join(this.workspace.messages, 'unrecorded.md'), '');
    const { records, setAside } = openLedger(this.workspace, 7);
    assert.match(readFileSync(setAside, 'utf8'), /garbage/);
    assert.deepEqual(
      [records.agent('mesh/one').task, records.delivery('m1').state, records.files.has('unrecorded.md')],
      [TASK, 'failed', true],
    );
    assert.equal(openLedger(this.workspace, 8).setAside, undefined);
  });

  it('is left alone if a newer release wrote it', function () {
    const newer = '{"format":"tx-ledger","version":8}\n{"what":1}\n';
    this.write(ledgerPath(this.workspace), newer);
    assert.throws(() => openLedger(this.workspace, 0), /newer TX Squirrel/);
    assert.equal(readFileSync(ledgerPath(this.workspace), 'utf8'), newer);
  });

  it('shrinks when most of what it held has been archived', async function () {
    const ledger = openLedger(this.workspace);
    const ids = Array.from({ length: 1000 }, (_, index) => `t${index}`);
    const size = () => statSync(ledgerPath(this.workspace)).size;
    for (const id of ids)
      ledger.records.putTask(newTask({ id, headline: id, text: 'x'.repeat(3000), from: 'user', requester: 'user' }, 0));
    ledger.store();
    await ledger.close();

    const next = openLedger(this.workspace);
    for (const id of ids.slice(10)) next.records.removeTask(id);
    await until(() => (next.store(), size() < 100_000), 'the ledger to shrink');
    assert.equal(openLedger(this.workspace).records.tasks().length, 10);
  });

  it('stays small however long it is used', async function () {
    const runtime = filled(this);
    for (let at = 0; at < 1500; at += 1) {
      runtime.records.updateAgent('mesh/one', (agent) => moveTo(agent, at % 2 ? 'ready' : 'working', at));
      runtime.ledger.store();
      if (at % 50 === 0) await until(() => (runtime.ledger.store(), sizeOf(this) <= MIB), 'it to be compacted');
    }
    await runtime.ledger.close();
    runtime.ledger.store();
    assert.ok(sizeOf(this) < 1.1 * MIB);
    const { history } = openLedger(this.workspace).records.agent('mesh/one');
    assert.deepEqual([history.length, history.at(-1).at], [100, 1499]);
  });

  describe('while it is compacted', () => {
    function overgrown(context) {
      const runtime = filled(context);
      for (let at = 0; sizeOf(context) <= MIB; at += 1) {
        runtime.records.updateAgent('mesh/one', (agent) => moveTo(agent, at % 2 ? 'ready' : 'working', at));
        runtime.ledger.store();
      }
      return runtime;
    }
    const isWhole = (context, runtime) =>
      assert.deepEqual(stored(openLedger(context.workspace).records), stored(runtime.records));

    it('has every change at every moment', async function () {
      const runtime = overgrown(this);
      for (let count = 0; sizeOf(this) > MIB; count += 1) {
        runtime.records.putFile(`${count}.md`, {});
        if (count === 0) runtime.records.removeDelivery('m1');
        runtime.ledger.store();
        isWhole(this, runtime);
        await nextTurn();
      }
      assert.deepEqual(readdirSync(this.workspace.private), ['ledger.jsonl']);
    });

    it('is left to its successor by an owner that has lost the lock', async function () {
      const old = overgrown(this);
      await old.ledger.close();
      const heir = this.runtime();
      acceptMessage(heir.messageContext(), message('m2'));
      await until(() => (heir.ledger.store(), sizeOf(this) < MIB), 'the heir to compact it');
      isWhole(this, heir);
    });

    for (const [name, meddle] of Object.entries({
      'its draft is deleted': (path) => rmSync(`${path}.next`),
      'its draft is swapped for another': (path) => writeAtomic(`${path}.next`, 'rubbish\n'),
      'it is deleted': (path) => rmSync(path),
    })) {
      it(`loses nothing if ${name}`, async function () {
        const runtime = overgrown(this);
        await runtime.ledger.close();
        meddle(ledgerPath(this.workspace));
        acceptMessage(runtime.messageContext(), message('m2'));
        assert.ok(runtime.ledger.store());
        isWhole(this, runtime);
      });
    }
  });

  it('holds what its lines add up to, in their order', function () {
    const rows = fc.array(fc.tuple(fc.constantFrom(...'abcd'), fc.option(fc.nat(9), { freq: 3 })), { maxLength: 3 });
    const line = fc.record({ told: rows, sequence: fc.nat(9) }, { requiredKeys: ['told'] });
    fc.assert(
      fc.property(fc.array(line, { minLength: 1 }), (lines) => {
        const records = new LedgerTables();
        for (const changes of lines) records.apply(changes);
        this.write(ledgerPath(this.workspace), ledgerHeader(this.workspace) + jsonLines(lines));
        assert.deepEqual(stored(openLedger(this.workspace).records), stored(records));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('is read in turns, with the same result', async function () {
    const { records } = filled(this);
    for (let index = 0; index < 5000; index += 1) records.putAgent(anAgent(`mesh/a${index}`));
    this.write(ledgerPath(this.workspace), ledgerHeader(this.workspace) + jsonLines([...records.everything()]));
    let opened;
    const opening = Ledger.open(this.workspace, 0).then((ledger) => (opened = ledger));
    let turns = 0;
    while (!(await Promise.race([opening, nextTurn()]))) turns += 1;
    // One turn is taken after the reading, however that was done.
    assert.ok(turns > 1, `It took ${turns} turns`);
    assert.deepEqual(stored(opened.records), stored(records));
  });

  for (const [name, line] of Object.entries({
    'a row of the wrong shape': '{"agents":[["mesh/one",{"id":7}]]}',
    'a table that is no list': '{"agents":{}}',
    'a row without its key': '{"agents":[[null,null]]}',
    'a sequence that is no number': '{"sequence":"9"}',
  })) {
    it(`falls back on the line before ${name}`, function () {
      filled(this);
      appendFileSync(ledgerPath(this.workspace), `${line}\n`);
      const { records, setAside } = openLedger(this.workspace);
      assert.deepEqual([existsSync(setAside), records.agent('mesh/one').nudges], [true, 2]);
    });
  }

  it("archives what is old and settled, but not an open task's message or anyone else's file", function () {
    this.write(join(this.workspace.messages, 'theirs.md'), '');
    const runtime = this.runtime();
    const { records } = runtime;
    records.putAgent(anAgent());
    for (const [id, type] of [['old'], ['task', 'task'], ['waiting']]) {
      this.write(join(this.workspace.messages, `${id}.md`), id);
      acceptMessage({ ...runtime.messageContext(), now: 0 }, message(id, type));
      if (id !== 'waiting') markArrived(records, records.delivery(id), 'delivered', 0);
    }
    assert.deepEqual(
      [6, 8].map((days) => archiveOld(this.workspace, records, days * 86_400_000)),
      [0, 1],
    );
    assert.deepEqual(
      [readdirSync(this.workspace.messages), readArchive(this.workspace).map(({ id }) => id)],
      [['task.md', 'theirs.md', 'waiting.md'], ['old']],
    );
    assert.ok(existsSync(join(this.workspace.shared, 'archive/1970-01/old.md')));
  });
});
