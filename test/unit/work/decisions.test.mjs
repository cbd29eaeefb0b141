// Rejecting, restoring and revising, through the real loop.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { runReportLines, textOfLine } from '../../../src/core/views/run-report.ts';
import { holderOf } from '../../../src/git/rewriting.ts';
import { readRunArchive } from '../../../src/storage/run-archive.ts';
import { LoopProject, SILENT, WORK } from '../../support/work-loop.mjs';

/** A file named `needs-x` fails the check unless `x.txt` is there. */
const NEEDS = 'for need in needs-*; do [ ! -f "$need" ] || [ -f "${need#needs-}.txt" ] || exit 1; done\n';

/** Merges these tasks in this order. */
async function night(project, ids, settings) {
  for (const id of ids) project.add(id);
  return project.runToEnd({ agents: 1, ...settings });
}

async function decide(project, decision, id, settings) {
  await project.decide(decision, id, settings);
  await project.untilEnded();
}

const statuses = (project, ...ids) => ids.map((id) => project.task(id).status);
const filesOn = (project, branch = 'night') =>
  project.sh(`git ls-tree --name-only ${branch} | grep -v 'check.sh\\|shared.txt' || true`);

/** The ledger, the evidence and the archive all name the commit that the branch has. */
function assertRecordIsTrue(project, ids, branch = 'night') {
  const archived = readRunArchive(project.workspace).flatMap(({ tasks }) => tasks);
  for (const id of ids) {
    const commit = project.sh(`git rev-list -1 --grep='^Tx-Task: ${id}$' ${branch}`);
    const { run, evidence, changes } = project.task(id);
    assert.deepEqual([run.merged, changes.after], [commit, commit], id);
    assert.match(evidence, new RegExp(`^verified · check passed on ${commit.slice(0, 7)}`));
    assert.deepEqual([...new Set(archived.filter((task) => task.id === id).map((task) => task.run.merged))], [commit]);
  }
  assert.deepEqual(project.failingCommits(branch), []);
}

function eachProject() {
  LoopProject.each();
  beforeEach(function () {
    this.project.commit({ 'check.sh': `${NEEDS}${this.project.show('HEAD', 'check.sh')}\n` });
  });
}

describe('a rejection', () => {
  eachProject();

  it('takes off the task and those that need it, keeps their work, and can be undone', async function () {
    const { project } = this;
    project.turns = { fails: ['touch needs-one'], conflicts: ['echo more >> one.txt'] };
    await night(project, ['one', 'fails', 'free', 'conflicts']);
    const { since } = project.run();
    project.add('next', { after: ['one'] });
    project.add('unrelated');
    await decide(project, 'reject', 'one');
    assert.deepEqual(statuses(project, 'one', 'fails', 'free', 'conflicts', 'next', 'unrelated'), [
      'rejected',
      'held',
      'done',
      'held',
      'skipped',
      'queued',
    ]);
    assert.deepEqual([project.merged(), filesOn(project), project.run().since], [['free'], 'free.txt', since]);
    assert.match(project.task('one').detail, /off night\. Its work is kept on tx\/\S+-one\. fails, conflicts came off with it/);
    assert.match(project.task('fails').detail, /fails the check without task one/);
    assert.equal(project.show(project.task('conflicts').run.branch, 'one.txt'), 'one\nmore');
    assert.equal(project.show(project.task('one').run.branch, 'one.txt'), 'one');
    assertRecordIsTrue(project, ['free']);

    await decide(project, 'restore', 'one');
    assert.deepEqual(
      [project.merged(), project.branches()],
      [
        ['free', 'one', 'fails', 'conflicts'],
        ['main', 'night'],
      ],
    );
    assert.equal(project.task('next').status, 'queued');
    assertRecordIsTrue(project, ['free', 'one', 'fails', 'conflicts']);
  });

  it('serves two at once, also of a run that was stopped', async function () {
    const { project } = this;
    project.turns = { two: ['touch needs-one'], idle: [SILENT] };
    for (const id of ['one', 'two', 'three', 'idle']) project.add(id);
    await project.start({ agents: 1 });
    await project.untilStatus('idle', 'active');
    project.actOnRun('stop');
    await project.untilEnded();
    await Promise.all(['one', 'two', 'one'].map((id) => project.decide('reject', id)));
    await project.untilEnded();
    assert.deepEqual(statuses(project, 'one', 'two', 'idle'), ['rejected', 'rejected', 'queued']);
    assert.deepEqual([project.merged(), project.run().reason], [['three'], 'stopped']);
  });

  it("keeps a person's commit as they made it, and refuses if that needs the task", async function () {
    const { project } = this;
    await night(project, ['one', 'two']);
    project.sh(
      'git switch -q night; echo mine >> two.txt; git commit -qam "Mine" -m "Ünd more" --author "Other <o@example.invalid>"',
    );
    const described = () => project.sh("git log -1 --format='%an %ad %B' night");
    const mine = described();
    await assert.rejects(project.decide('reject', 'one'), /night is checked out in .*Nothing has changed/);
    project.sh('git switch -q main');
    await decide(project, 'reject', 'one');
    assert.deepEqual([described(), filesOn(project)], [mine, 'two.txt']);
    assertRecordIsTrue(project, ['two']);
    const tip = project.sh('git rev-parse night');
    await decide(project, 'reject', 'two');
    assert.deepEqual([project.task('two').status, project.sh('git rev-parse night')], ['done', tip]);
    assert.match(project.task('two').run.notRejected, new RegExp(`Commit ${tip.slice(0, 12)}, which is not a task's`));
  });

  it('reverts a commit that is elsewhere, together with the tasks that need it', async function () {
    const { project } = this;
    project.turns.fails = ['touch needs-one'];
    await night(project, ['one', 'fails', 'free']);
    project.sh('git branch mine night');
    await decide(project, 'reject', 'one');
    assert.deepEqual([project.sh('git rev-parse night^'), filesOn(project)], [project.sh('git rev-parse mine'), 'free.txt']);
    assert.deepEqual(statuses(project, 'one', 'fails'), ['rejected', 'held']);
    assert.match(project.task('one').detail, /reverts it\. mine has its work too/);
    assertRecordIsTrue(project, ['free']);
  });

  for (const [where, script, holder] of [
    ["none of the person's branches", 'git branch tx/other night', undefined],
    ['a remote', 'git update-ref refs/remotes/origin/night night', 'origin/night'],
    ['a copy', 'git switch -qc mine; git commit -q --allow-empty -m Moved; git cherry-pick night; git switch -q main', 'mine'],
    ['a squash', 'git merge -q --squash night; git commit -qm All', 'main'],
  ])
    it(`knows when a commit is in ${where}`, async function () {
      const { project } = this;
      project.sh(
        'git switch -qc night; echo one > one.txt; git add one.txt; git commit -qm One -m "Tx-Task: one"; git switch -q main',
      );
      project.sh(script);
      assert.equal(
        await holderOf(await project.repository(), 'night', project.sh('git rev-parse night'), 'Tx-Task: one'),
        holder,
      );
    });

  it('lets a revision that is asked for meanwhile go on from the work that comes off', async function () {
    const { project } = this;
    project.turns.two = [`${WORK}; touch needs-one`, 'rm needs-one'];
    await night(project, ['one', 'two']);
    await project.decide('reject', 'one');
    await decide(project, 'revise', 'two', { text: 'Do without one.' });
    assert.equal(filesOn(project), 'two.txt');
    assertRecordIsTrue(project, ['two']);
  });

  it('begins again if a person commits just before the branch would move', async function () {
    const { project } = this;
    await night(project, ['one']);
    project.onLog = (line) => {
      if (!line.endsWith('land starts')) return;
      project.onLog = () => {};
      project.sh('git switch -q night; touch mine.txt; git add mine.txt; git commit -qm Mine; git switch -q main');
    };
    await decide(project, 'reject', 'one');
    assert.deepEqual([project.task('one').status, filesOn(project)], ['rejected', 'mine.txt']);
    assert.equal(project.show(project.task('one').run.branch, 'one.txt'), 'one');
  });

  it('blames no later task when the check fails for a cause of its own', async function () {
    const { project } = this;
    await night(project, ['one', 'two'], { check: `sh check.sh && [ ! -f ${project.home}/down ]` });
    project.sh('touch "$HOME/down"');
    await decide(project, 'reject', 'one');
    assert.deepEqual(
      [statuses(project, 'one', 'two'), project.merged()],
      [
        ['done', 'done'],
        ['one', 'two'],
      ],
    );
    assert.match(project.task('one').run.notRejected, /no later task is the cause/);
  });

  it('lets a live run go on, without the rejected work in what was begun on it', async function () {
    const { project } = this;
    project.waitsFor.slow = 'slow';
    for (const id of ['one', 'slow']) project.add(id);
    project.add('next', { after: ['one'] });
    await project.start({ agents: 1 });
    await project.until(() => project.task('slow').agent, 'its agent');
    await project.decide('reject', 'one');
    await project.untilStatus('one', 'rejected');
    project.waitsFor = {};
    await project.untilEnded();
    assert.deepEqual([filesOn(project), project.task('next').status, project.run().notes], ['slow.txt', 'skipped', []]);
  });

  it('reaches earlier runs, into the same branch and into another, after a rebase by hand', async function () {
    const { project } = this;
    await night(project, ['one', 'two']);
    await night(project, ['three']);
    const latest = await night(project, ['other'], { branch: 'second' });
    project.commit({ 'shared.txt': 'moved\n' });
    project.sh('git rebase -q main night; git switch -q main');
    await decide(project, 'reject', 'one');
    assert.deepEqual([project.merged(), project.merged('second'), project.run().id], [['two', 'three'], ['other'], latest]);
    assert.equal(readRunArchive(project.workspace)[0].tasks[0].phase.outcome, 'rejected');
    assertRecordIsTrue(project, ['two', 'three']);
  });

  it('of a held task moves no branch, and is undone to the same hold', async function () {
    const { project } = this;
    project.turns.junk = ['echo x > trace.cpuprofile'];
    await night(project, ['junk']);
    await decide(project, 'reject', 'junk');
    const { status, needsYou, run } = project.task('junk');
    assert.deepEqual([status, needsYou, project.show(run.branch, 'trace.cpuprofile')], ['rejected', false, 'x']);
    assert.equal(readRunArchive(project.workspace)[0].tasks[0].phase.outcome, 'rejected');
    await decide(project, 'restore', 'junk');
    assert.deepEqual([project.task('junk').reason, project.merged()], ['not-only-work', []]);
    project.add('waiting');
    await assert.rejects(project.decide('reject', 'waiting'), /no finished work.*tx task cancel waiting/s);
    await assert.rejects(project.decide('restore', 'junk'), /is not rejected/);
  });
});

describe('a revision', () => {
  eachProject();
  const changedSince = (project, id) => {
    const { before, after } = project.task(id).sinceRevision;
    return project.sh(`git diff --name-status ${before} ${after}`);
  };

  it('of merged work ends as one commit in its place, after the time limit, and may change its own tests', async function () {
    const { project } = this;
    const say = (word) => `mkdir -p tests; echo ${word} > one.txt; echo 'grep -q ${word} one.txt' > tests/one.sh`;
    project.turns = { one: [say('hello'), say('howdy')], two: ['touch needs-one'], idle: [SILENT] };
    for (const id of ['one', 'two', 'idle']) project.add(id);
    const check = 'sh check.sh && for test in tests/*.sh; do [ ! -f "$test" ] || sh "$test" || exit 1; done';
    await project.start({ agents: 1, check, endsAt: project.now + 3_600_000 });
    await project.untilStatus('idle', 'active');
    project.now += 3_600_000;
    await project.untilEnded();
    await assert.rejects(project.decide('revise', 'one', { text: ' \n' }), /empty/);
    const text = `one.txt:1: say howdy, @all\n\n${'and be brief. '.repeat(80)}\nThe end.`;
    await decide(project, 'revise', 'one', { text });
    const [, typed, file] = /«(.*)».* whole task is in (.*?\.md)/.exec(project.heard.one[1]);
    assert.match(typed, /^one.txt:1: say howdy, \(at\)all ⏎ and be brief.* ⏎ The end\.$/);
    assert.ok(readFileSync(file, 'utf8').includes(text));
    assert.deepEqual([project.merged(), project.show('night~1', 'one.txt')], [['one', 'two'], 'howdy']);
    assert.deepEqual([project.run().reason, project.task('idle').status], ['time', 'queued']);
    assert.equal(changedSince(project, 'one'), 'M\tone.txt\nM\ttests/one.sh');
    assert.deepEqual(project.branches(), ['main', 'night']);
    assertRecordIsTrue(project, ['one', 'two']);
  });

  it('goes to the top if it needs a later task', async function () {
    const { project } = this;
    project.turns.one = [WORK, 'touch needs-two'];
    await night(project, ['one', 'two']);
    await decide(project, 'revise', 'one', { text: 'Use two.' });
    assert.deepEqual([project.merged(), project.task('one').filesChanged], [['two', 'one'], 2]);
    assertRecordIsTrue(project, ['one', 'two']);
  });

  it('is a further commit if the first is elsewhere, and a rejection then takes both', async function () {
    const { project } = this;
    project.turns.one = [WORK, 'echo more >> one.txt'];
    await night(project, ['one', 'two']);
    project.sh('git branch mine night');
    await decide(project, 'revise', 'one', { text: 'More.' });
    assert.deepEqual(
      [project.merged(), project.sh('git rev-parse night^')],
      [['one', 'two', 'one'], project.sh('git rev-parse mine')],
    );
    await decide(project, 'reject', 'one');
    assert.equal(filesOn(project), 'two.txt');
    await decide(project, 'restore', 'one');
    assert.equal(project.show('night', 'one.txt'), 'one\nmore');
    assertRecordIsTrue(project, ['one', 'two']);
  });

  it('that fails leaves the merged work, which can then be accepted as it was', async function () {
    const { project } = this;
    project.turns.one = [WORK, 'echo bad > one.txt'];
    await night(project, ['zero', 'one'], { maxAttempts: 1 });
    const tip = project.sh('git rev-parse night');
    await decide(project, 'revise', 'one', { text: 'Spoil it.' });
    const { status, run, remarks } = project.task('one');
    assert.deepEqual([status, run.merged, project.sh('git rev-parse night')], ['failed', tip, tip]);
    assert.match(remarks.join(), /earlier work stays merged/);
    await decide(project, 'reject', 'zero');
    await decide(project, 'accept', 'one');
    assert.equal(project.show(run.branch, 'one.txt'), 'bad');
    assertRecordIsTrue(project, ['one']);
  });

  it('gives a failed and a held task their earlier work, and corrects a check', async function () {
    const { project } = this;
    project.turns = {
      typo: [WORK, 'test -f typo.txt; touch second.txt'],
      junk: [`${WORK}; echo x > trace.cpuprofile`, 'true', 'rm trace.cpuprofile'],
    };
    project.add('typo', { check: { command: 'test -f tpyo.txt' } });
    await night(project, ['junk'], { maxAttempts: 1 });
    assert.deepEqual(statuses(project, 'typo', 'junk'), ['failed', 'held']);
    await project.decide('revise', 'typo', { text: 'Again.', check: { command: 'test -f typo.txt' } });
    await decide(project, 'revise', 'junk', { text: 'Without the profile.' });
    assert.equal(filesOn(project), 'junk.txt\nsecond.txt\ntypo.txt');
    assert.deepEqual([changedSince(project, 'typo'), changedSince(project, 'junk')], ['A\tsecond.txt', 'D\ttrace.cpuprofile']);
    assertRecordIsTrue(project, ['typo', 'junk']);
  });

  it("has its own run's settings after a later run into the same branch", async function () {
    const { project } = this;
    project.turns.one = [WORK, 'echo more >> one.txt'];
    await night(project, ['one'], { clis: ['codex'] });
    const latest = await night(project, ['two']);
    await decide(project, 'revise', 'one', { text: 'More.' });
    assert.equal(project.records.task('one').run.cli, 'codex');
    assert.deepEqual([project.run().id, project.run().tip], [latest, project.sh('git rev-parse night')]);
    assertRecordIsTrue(project, ['one', 'two']);
  });
});

describe('a question in a run', () => {
  eachProject();

  async function askInProse(project, id, changes) {
    project.turns[id] = [SILENT];
    await project.start();
    await project.untilStatus(id, 'active');
    const lastTurn = {
      key: 'k',
      ending: 'question',
      gist: 'Which?',
      question: 'Which port?',
      endedAt: project.now,
      isRead: true,
      isDismissed: true,
    };
    project.records.putAgent({ ...project.records.agent(project.task(id).agent), lastTurn, ...changes });
  }

  it('is in the report although it was asked only once, and the task then failed', async function () {
    const { project } = this;
    project.add('asks');
    await askInProse(project, 'asks');
    await project.until(() => project.task('asks').questions.length > 0, 'the question');
    project.now += 3 * 3_600_000;
    await project.untilEnded();
    const report = runReportLines(project.run(), [project.task('asks')], project.now).map(textOfLine);
    assert.deepEqual([project.task('asks').status, report.some((line) => line.includes('Which port?'))], ['failed', true]);
  });

  it('that is answered after the end lets the tasks behind it start, but no new one', async function () {
    const { project } = this;
    project.add('asks');
    project.add('behind', { after: ['asks'] });
    await askInProse(project, 'asks', { state: 'waiting', reason: 'question' });
    await project.untilEnded();
    project.add('new');
    const { agent } = project.task('asks');
    project.records.putAgent({ ...project.records.agent(agent), state: 'idle', reason: undefined, lastTurn: undefined });
    project.turns.asks = [WORK];
    project.tell(agent, 'Port 80.');
    await project.untilStatus('behind', 'done');
    await project.untilEnded();
    assert.deepEqual(
      [project.merged(), project.task('new').status, project.run().counts.waiting],
      [['asks', 'behind'], 'queued', 0],
    );
  });
});
