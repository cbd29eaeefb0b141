// What a later run begins with, and how the record follows what a person has done by hand.
import assert from 'node:assert/strict';
import { listRuns, makeReport } from '../../../src/api/task-lookup.ts';
import { PLAIN } from '../../../src/core/views/markdown.ts';
import { reportText } from '../../../src/core/views/task-report.ts';
import { landAll, landedOn, night } from '../../support/landing.mjs';
import { LoopProject, WORK } from '../../support/work-loop.mjs';

const ONLY_ON_NIGHT = 'main..night';

describe('the next run', function () {
  this.timeout(400_000);
  LoopProject.each();

  it('knows what was merged, picked, rebased or squashed by hand', async function () {
    const { project } = this;
    project.turns.b = ['echo b > a.txt'];
    await night(project, ['a', 'b', 'c']);
    const start = project.commit({ 'mine.md': '' });
    const cases = [
      ['true', []],
      ['git merge -q --no-edit night~1', ['a', 'b']],
      ['git cherry-pick night', ['c']],
      ['git cherry-pick -n night; git commit -qm Picked; echo later > c.txt; git commit -qam Later', ['c']],
      ['git cherry-pick -n night; echo other > c.txt; git commit -qaC night', ['c']],
      ['git switch -q --detach night; git rebase -q main; git switch -qC main', ['a', 'b', 'c']],
      ['git merge -q --squash night; git commit -qm All; echo later > a.txt; git commit -qam Later', ['a', 'b', 'c']],
      ['git merge -q --squash night~1; git commit -qm Some', ['a', 'b']],
      ['echo other > c.txt; git add .; git commit -qm Unrelated', []],
    ];
    for (const [script, expected] of cases) {
      project.sh(`git reset -q --hard ${start}; ${script}`);
      const places = await landedOn(project, 'a', 'b', 'c');
      assert.deepEqual(
        ['a', 'b', 'c'].filter((_, index) => places[index] === 'main'),
        expected,
        script,
      );
    }
  });

  it("starts from the person's branch, with what has not landed and nothing else", async function () {
    const { project } = this;
    project.commit({ 'mine.md': 'first' });
    await night(project, ['squashed', 'landed', 'rejected', 'kept']);
    await project.decide('reject', 'rejected');
    await project.untilEnded();
    project.sh('echo amended > mine.md; git commit -qa --amend -m Amended; git cherry-pick -n night~2; git commit -qm Squash');
    await landAll(project, { task: 'landed' });
    project.add('new', { after: ['kept', 'squashed'] });
    await night(project, []);
    assert.deepEqual([project.merged(ONLY_ON_NIGHT), project.sh('git rev-list night..main')], [['kept', 'new'], '']);
    assert.equal(project.task('kept').run.merged, project.sh('git rev-parse night^'));
    const landed = async () => (await listRuns(project.client)).map((run) => Object.values(run.landed).join('/'));
    assert.deepEqual(await landed(), ['2/3', '0/1']);
    const report = reportText(await makeReport(project.client, 0), PLAIN);
    for (const id of ['squashed', 'landed', 'rejected', 'kept', 'new']) assert.equal(report.split(`Do ${id}`).length, 2, report);
    assert.match(report, /# What to do next\n[^#]*on your branch: tx land$/m);
    await landAll(project);
    assert.deepEqual([await landed(), project.sh('git diff main night')], [['3/3', '1/1'], '']);
  });

  it('lets the person reject what it has carried over', async function () {
    const { project } = this;
    await night(project, ['a', 'b']);
    project.commit({ 'mine.md': '' });
    await night(project, ['c']);
    await project.decide('reject', 'a');
    await project.untilEnded();
    await landAll(project);
    assert.deepEqual([project.merged('main'), project.sh('git diff main night')], [['b', 'c'], '']);
  });

  for (const killAt of [undefined, 1, 2])
    it(`gives work that no longer fits back to an agent${killAt ? `, with a kill at step ${killAt}` : ''}`, async function () {
      const { project } = this;
      project.turns.clash = ['echo clash >> shared.txt', 'grep -q clash shared.txt; printf "mine\\nclash\\n" > shared.txt'];
      project.turns.left = [WORK, 'mv left.txt moved.txt'];
      await night(project, ['clash', 'left', 'fine']);
      const before = project.sh('git rev-parse night');
      project.commit({ 'shared.txt': 'mine\n', 'right.txt': '' });
      let steps = 0;
      project.onLog = (line) => /verify took/.test(line) && (steps += 1) === killAt && project.kill();
      await night(project, ['new']);
      assert.deepEqual(project.merged(ONLY_ON_NIGHT).sort(), ['clash', 'fine', 'left', 'new']);
      assert.deepEqual([project.show('night', 'moved.txt'), project.failingCommits()], ['left', []]);
      const [conflict, failure] = project.run().notes;
      assert.match(failure, /^Task left had not been landed, and fails on your branch/);
      const [, rescue] = /^Task clash .* conflicts .* in shared\.txt\..* (tx\/\S+) keeps it/.exec(conflict);
      assert.equal(project.sh(`git rev-parse ${rescue}`), before);
    });

  it("leaves the branch alone if it cannot start, and never rebuilds one of the person's", async function () {
    const { project } = this;
    await night(project, ['a']);
    const tip = project.sh('git rev-parse night');
    project.sh('git switch -qc develop; echo x > develop.md; git add .; git commit -qm Develop; git switch -q main');
    project.commit({ 'mine.md': '' });
    await night(project, ['b'], { check: 'false' });
    assert.deepEqual([project.run().reason, project.sh('git rev-parse night')], ['not-started', tip]);
    assert.equal(project.task('a').run.merged, tip);
    const develop = project.sh('git rev-parse develop');
    await night(project, [], { branch: 'develop' });
    await night(project, ['c'], { branch: 'develop' });
    assert.equal(project.sh('git rev-parse develop~2'), develop);
  });

  it('has the options of the last run that started', async function () {
    const { project } = this;
    const remembered = () => project.client.call('rememberedRunOptions', {});
    assert.equal(await remembered(), null);
    await night(project, ['a'], { options: { check: 'sh check.sh', sandbox: {}, mayChangeTests: true, cwd: project.root } });
    await night(project, ['b'], { check: 'false', options: { check: 'false', sandbox: false } });
    project.kill();
    await project.untilEnded();
    assert.deepEqual(await remembered(), { check: 'sh check.sh', cwd: project.root });
  });
});
