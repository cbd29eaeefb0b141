import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LoopProject } from '../../support/work-loop.mjs';

const FILES = 'files=$(ls *.txt | grep -v shared | xargs); count=$(echo $files | wc -w)';
const until = (test) => `until ${test}; do sleep 0.05; done`;
const linesIn = (project, name) => readFileSync(join(project.home, name), 'utf8').trim().split('\n');

/** Each task's files, in the order of the branch, are what the check of its commit has seen. */
const treesOf = (merged) =>
  merged.map((_, index) =>
    merged
      .slice(0, index + 1)
      .map((id) => `${id}.txt`)
      .sort()
      .join(' '),
  );

describe('merges side by side', () => {
  LoopProject.each();
  beforeEach(function () {
    this.project.configure({ tasks: { running_checks: 4 } });
  });

  it('checks a merge while the one before it is still being checked, and no tree twice', async function () {
    const { project } = this;
    for (const id of ['a', 'b', 'c']) project.add(id);
    // The second merge passes only once the check of the third has begun.
    const check = `${FILES}; touch ~/began-$count; [ $count != 2 ] || ${until('[ -f ~/began-3 ]')}; echo "- $files" >> ~/checked`;
    await project.runToEnd({ agents: 3, check });
    const trees = ['', 'a.txt', 'b.txt', 'c.txt', ...treesOf(project.merged()).slice(1)];
    assert.deepEqual(linesIn(project, 'checked').sort(), trees.map((files) => `- ${files}`).sort());
  });

  it('drops a merge that fails, and lets no later pass excuse it', async function () {
    const { project } = this;
    for (const id of ['a', 'b', 'c', 'd']) project.add(id);
    // Any two tasks fail together, and any three pass. The first such failure waits for a pass on top of it.
    const check = `${FILES}; [ $count != 3 ] || touch ~/passed-later; [ $count != 2 ] || { ${until('[ -f ~/passed-later ]')}; exit 1; }`;
    await project.runToEnd({ agents: 4, check, maxAttempts: 1 });
    const [only, ...more] = project.merged();
    assert.deepEqual([more, project.run().counts.failed], [[], 3]);
    for (const id of ['a', 'b', 'c', 'd'].filter((each) => each !== only))
      assert.equal(project.show(project.task(id).run.branch, `${id}.txt`), id);
  });

  it('checks the merges behind a failed one again without it, and blames none of them', async function () {
    const { project } = this;
    const ids = ['left', 'right', 'x', 'y'];
    for (const id of ids) project.add(id);
    const afterBoth = `case $files in [xy].txt) ${until('[ -f ~/clashing ]')};; esac`;
    const clash = `case $files in *left*right*) touch ~/clashing; [ $count != 4 ] || touch ~/all; ${until('[ -f ~/all ]')};; esac`;
    await project.runToEnd({
      agents: 4,
      maxAttempts: 1,
      check: `${FILES}; ${afterBoth}; ${clash}; sh check.sh && echo $files >> ~/passed`,
    });
    const merged = project.merged();
    assert.deepEqual([merged.slice(1).sort(), project.failingCommits()], [['x', 'y'], []]);
    for (const tree of treesOf(merged)) assert.ok(linesIn(project, 'passed').includes(tree), tree);
  });

  it('merges work whose merged check passes when it is repeated, and says so', async function () {
    const { project } = this;
    for (const id of ['a', 'b']) project.add(id);
    await project.runToEnd({ agents: 2, check: `${FILES}; [ $count != 2 ] || ! mkdir ~/failed-once` });
    const { isFlaky, outcome } = project.records.task(project.merged()[1]).attempts[0].candidates[0].verdicts.at(-1).result;
    assert.deepEqual([outcome, isFlaky], ['passed', true]);
  });
});

describe("a run's worktrees", () => {
  LoopProject.each();

  it('are set up once for each agent and each running check, and again when the set-up would differ', async function () {
    const { project } = this;
    project.commit({ '.gitignore': 'installed\nlitter\n', 'wanted.list': 'one\n' });
    project.configure({ tasks: { running_checks: 1 } });
    const work = 'test ! -e litter && cmp wanted.list installed && echo "$NAME" | tee litter > "$NAME.txt"';
    project.turns = { a: [work], b: [work], upgrade: ['echo two >> wanted.list'], c: [work], d: [work] };
    for (const id of Object.keys(project.turns)) project.add(id);
    const setup = 'cp wanted.list installed; xargs < installed >> ~/set-ups';
    await project.runToEnd({
      agents: 1,
      maxAttempts: 1,
      setup,
      check: 'test ! -e litter && cmp wanted.list installed && touch litter',
    });
    assert.deepEqual(project.merged(), Object.keys(project.turns));
    assert.deepEqual(linesIn(project, 'set-ups'), ['one', 'one', 'one two', 'one two']);
    assert.equal(project.sh('git diff --name-only main night | xargs'), 'a.txt b.txt c.txt d.txt wanted.list');
  });

  it('get a copied file again that the person has changed', async function () {
    const { project } = this;
    project.commit({ '.gitignore': '.env\n' });
    project.write({ '.env': 'MODE=a\n' });
    project.turns = {
      first: [`echo MODE=b > '${project.root}/.env'; touch first.txt`],
      second: ['grep -q b .env && touch second.txt'],
    };
    for (const id of ['first', 'second']) project.add(id);
    await project.runToEnd({ agents: 1, copy: ['.env'] });
    assert.deepEqual(project.merged(), ['first', 'second']);
  });

  it("keep each task's ignored files apart", async function () {
    const { project } = this;
    project.commit({ '.gitignore': 'notes\n' });
    for (const id of ['a', 'b']) project.add(id);
    project.turns.a = project.turns.b = ['echo "$NAME" | tee -a notes > "$NAME.txt"'];
    await project.runToEnd({ agents: 1 });
    const keptBy = (id) => readFileSync(join(project.records.task(id).run.kept[0].folder, 'notes'), 'utf8');
    assert.deepEqual([keptBy('a'), keptBy('b')], ['a\n', 'b\n']);
  });
});
