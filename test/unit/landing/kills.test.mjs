// A landing that is killed before or after any of its calls of git. LOOP_SEEDS sets how many such moments are tried.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AlreadyLanded } from '../../../src/core/landing/plan.ts';
import { landAll, night, writeScript } from '../../support/landing.mjs';
import { seeded } from '../../support/seeded.mjs';
import { LoopProject } from '../../support/work-loop.mjs';

const SUPPORT = join(import.meta.dirname, '../../support');
const SEEDS = Number(process.env.LOOP_SEEDS ?? 2);

// A commit that is made twice in one second has the same id, which saves a call of git. Fixed dates give every landing the same calls.
const FIXED_DATES = { GIT_AUTHOR_DATE: '2030-01-01T00:00:00Z', GIT_COMMITTER_DATE: '2030-01-01T00:00:00Z' };

describe('a landing that is killed', () => {
  LoopProject.each();

  it("leaves the person's branch whole or unmoved, and can be done again", async function () {
    this.timeout(600_000 + SEEDS * 60_000);
    const { project } = this;
    await night(project, ['a', 'b']);
    const start = project.commit({ 'mine.md': '' });
    project.write({ 'shared.txt': 'not committed\n' });
    const [calls, records] = ['calls', 'records.json'].map((name) => join(project.home, name));
    project.write({ [records]: JSON.stringify(await project.client.call('recordsForLanding', {})) }, '/');
    // This git kills the landing that has started it.
    writeScript(
      project,
      '../bin/git',
      `echo "$1" >> '${calls}'; number=$(($(wc -l < '${calls}')))
      [ "$KILL" = "before $number" ] && { kill -KILL $PPID; exit 1; }
      '${project.sh('command -v git')}' "$@"; status=$?
      [ "$KILL" = "after $number" ] && kill -KILL $PPID
      exit $status`,
    );
    const landKilled = (KILL) => {
      project.sh(`git reset -q --keep ${start}; : > '${calls}'`);
      const env = { ...project.env, ...FIXED_DATES, PATH: `${project.home}/bin:${project.env.PATH}`, KILL };
      const args = ['--import', join(SUPPORT, 'typescript.mjs'), join(SUPPORT, 'killed-landing.mjs'), records];
      return spawnSync(process.execPath, args, { cwd: project.root, env, encoding: 'utf8' });
    };
    const whole = landKilled('never');
    assert.equal(whole.status, 0, whole.stderr);
    const steps = readFileSync(calls, 'utf8').trim().split('\n');
    const atRandom = Array.from({ length: SEEDS }, (_, seed) => {
      const random = seeded(seed + 1);
      return `${random() < 0.5 ? 'before' : 'after'} ${1 + Math.floor(random() * steps.length)}`;
    });
    const move = steps.indexOf('merge') + 1;
    for (const kill of [`after ${steps.indexOf('commit') + 1}`, `before ${move}`, `after ${move}`, ...atRandom]) {
      assert.equal(landKilled(kill).signal, 'SIGKILL', kill);
      const hasMoved = project.sh('git rev-parse main') !== start;
      assert.deepEqual(project.merged('main'), hasMoved ? ['a', 'b'] : [], kill);
      assert.equal(project.sh('git status --porcelain'), 'M shared.txt', kill);
      await (hasMoved ? assert.rejects(landAll(project), AlreadyLanded) : landAll(project));
      assert.deepEqual([project.merged('main'), project.sh('git worktree list | wc -l')], [['a', 'b'], '1'], kill);
    }
  });
});
