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

describe('a run whose supervisor is killed', function () {
  this.timeout(240_000);
  LoopProject.each();

  it('loses nothing and merges nothing twice, if that happens before the result of every job is stored', async function () {
    const { project } = this;
    const toRepeat = new Set();
    const killedIn = new Set();
    const killOnce = (line) => {
      const [, step, kind] = /^(\S+: (\w+)) took/.exec(line) ?? [];
      if (!step || toRepeat.delete(step)) return;
      toRepeat.add(step);
      killedIn.add(kind);
      project.kill();
    };
    await runBacklog(project, killOnce);
    assert.equal([...killedIn].sort().join(' '), 'capture check close land locate merge prepare save tidy verify');
  });

  for (let seed = 1; seed <= SEEDS; seed += 1)
    it(`loses nothing and merges nothing twice, if that happens at random, with seed ${seed}`, async function () {
      const { project } = this;
      const random = seeded(seed);
      let kills = 0;
      const killAtRandom = () => {
        if (random() > 0.12) return;
        kills += 1;
        project.kill();
      };
      await runBacklog(project, killAtRandom);
      assert.ok(kills > 3);
    });
});
