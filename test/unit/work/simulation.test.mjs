import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { seeded } from '../../support/seeded.mjs';
import { LoopProject, WORK } from '../../support/work-loop.mjs';

const SEEDS = Number(process.env.LOOP_SEEDS ?? 1);
/** It adds a line to a file that another adds to as well, and resolves the conflict by keeping every line. */
const SHARES_A_FILE =
  'sed -i "/^[<=>]\\{7\\}/d" shared.txt; grep -qx "$NAME" shared.txt || echo "$NAME" >> shared.txt; touch shared.txt';

/** Two tasks conflict, one lies at first, one comes after that, and one never passes. */
async function runBacklog(project, onLog) {
  const lie = 'echo bad > "$NAME.txt"';
  project.turns = { first: [SHARES_A_FILE], two: [SHARES_A_FILE], liar: [lie, WORK], hopeless: [`${lie}; echo mine > notes.md`] };
  project.waitsFor.two = 'first';
  for (const id of ['first', 'two', 'liar']) project.add(id);
  project.add('later', { after: ['liar'] });
  project.add('hopeless', { maxAttempts: 1 });
  await project.start({ agents: 3 });
  project.onLog = onLog;
  await project.untilEnded();

  assert.deepEqual(project.merged().sort(), ['first', 'later', 'liar', 'two']);
  assert.equal(project.show('night', 'shared.txt'), 'one\nfirst\ntwo');
  assert.equal(project.sh('git grep -l bad $(git rev-list night) -- "*.txt" || true'), '');
  const { branch } = project.task('hopeless').run;
  assert.deepEqual([project.branches(), project.show(branch, 'notes.md')], [['main', 'night', branch], 'mine']);
  assert.deepEqual(readdirSync(join(project.workspace.private, 'worktrees')), []);
  assert.deepEqual([project.task('liar').attempts, project.run().notes], [2, []]);
}

/** One task is revised and one is rejected, with which another comes off. Then that is undone. */
async function decideInMorning(project, onLog) {
  project.turns = { revised: [WORK, 'echo more >> revised.txt'], needy: ['echo more >> rejected.txt'] };
  for (const id of ['rejected', 'revised', 'needy']) project.add(id);
  await project.runToEnd({ agents: 1 });
  project.onLog = onLog;
  const decide = async (decision, id, settings) => {
    await project.decide(decision, id, settings);
    await project.untilEnded();
    for (const each of project.merged())
      assert.equal(project.task(each).run.merged, project.sh(`git rev-list -1 --grep='^Tx-Task: ${each}$' night`));
    return project.merged();
  };
  assert.deepEqual(await decide('revise', 'revised', { text: 'More.' }), ['rejected', 'revised', 'needy']);
  assert.deepEqual(await decide('reject', 'rejected'), ['revised']);
  assert.equal(project.branches().length, 4);
  assert.equal(project.show(project.task('needy').run.branch, 'rejected.txt'), 'rejected\nmore');
  assert.deepEqual(await decide('restore', 'rejected'), ['revised', 'rejected', 'needy']);
  assert.deepEqual(
    [project.show('night', 'revised.txt'), project.show('night', 'rejected.txt')],
    ['revised\nmore', 'rejected\nmore'],
  );
  assert.deepEqual([project.branches(), project.run().notes], [['main', 'night'], []]);
}

/** Kills the supervisor once before each job's result is stored. Returns the kinds of those jobs, as they come. */
function killInEveryJob(project) {
  const toRepeat = new Set();
  const killedIn = new Set();
  const onLog = (line) => {
    const [, step, kind] = /^(\S+: ([\w-]+)) took/.exec(line) ?? [];
    if (!step || toRepeat.delete(step)) return;
    toRepeat.add(step);
    killedIn.add(kind);
    project.kill();
  };
  return { onLog, killedIn };
}

describe('a run whose supervisor is killed', function () {
  this.timeout(240_000);
  LoopProject.each();

  it('loses nothing and merges nothing twice, if that happens before the result of every job is stored', async function () {
    const { project } = this;
    const { onLog, killedIn } = killInEveryJob(project);
    await runBacklog(project, onLog);
    assert.equal(
      [...killedIn].sort().join(' '),
      'capture check check-merged close examine land locate merge prepare refuse save stack tidy verify',
    );
  });

  it('loses nothing of a revision, a rejection and its undoing, if that happens before the result of every job is stored', async function () {
    const { project } = this;
    const { onLog, killedIn } = killInEveryJob(project);
    await decideInMorning(project, onLog);
    for (const kind of ['remove', 'land', 'merge', 'close']) assert.ok(killedIn.has(kind), kind);
  });

  it('goes on if that happens while it restores a lost agent, and while it starts a reviewer', async function () {
    const { project } = this;
    project.turns = { 'one-review': ['echo 1'] };
    project.waitsFor.one = 'one';
    project.add('one');
    await project.start({ review: { cli: 'claude', confidence: 0.9 } });
    const agentOf = () => project.records.agent(project.task('one').agent);
    await project.until(agentOf, 'its agent');
    project.records.putAgent({ ...agentOf(), ended: 'vanished' });
    const { onLog, killedIn } = killInEveryJob(project);
    project.onLog = onLog;
    project.waitsFor = {};
    await project.untilEnded();
    assert.deepEqual([killedIn.has('restore'), killedIn.has('review'), project.merged()], [true, true, ['one']]);
  });

  for (let seed = 1; seed <= SEEDS; seed += 1)
    for (const [when, play] of Object.entries({ 'in the night': runBacklog, 'in the morning': decideInMorning }))
      it(`loses nothing and merges nothing twice, if that happens at random ${when}, with seed ${seed}`, async function () {
        const { project } = this;
        const random = seeded(seed);
        let kills = 0;
        const killAtRandom = () => {
          if (random() > 0.12) return;
          kills += 1;
          project.kill();
        };
        await play(project, killAtRandom);
        assert.ok(kills > 2);
      });
});
