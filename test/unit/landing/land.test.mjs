// Landing, on real git and after real runs.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { AlreadyLanded } from '../../../src/core/landing/plan.ts';
import { NO_OPENINGS } from '../../../src/core/sandbox/rules.ts';
import { cleanUpAfterLanding, land, planLanding } from '../../../src/landing/land.ts';
import { landAll, landedOn, night, stateOf, writeScript } from '../../support/landing.mjs';
import { LoopProject, WORK } from '../../support/work-loop.mjs';

async function assertRefused(project, message, options) {
  const before = stateOf(project);
  await assert.rejects(landAll(project, options), { message });
  assert.equal(stateOf(project), before);
}

describe('landing', function () {
  this.timeout(400_000);
  LoopProject.each();

  it("puts checked commits on a branch that has moved, beside the person's own changes", async function () {
    const { project } = this;
    project.commit({ '.gitignore': '.env\nmade\n.tx\n' });
    project.write({ '.env': 'KEY=1\n' });
    project.sh('git init -q --bare ../remote; git remote add origin ../remote');
    const check = `test -f .env && test -f made && test ! -e "${project.root}/check.sh" && sh check.sh`;
    await night(project, ['a', 'b'], { sandbox: NO_OPENINGS, check, setup: 'touch made', copy: ['.env'] });
    const own = project.commit({ 'mine.md': 'mine\n' });
    project.sh('echo edited > shared.txt; echo staged > staged.md; git add staged.md; echo new > new.md');
    project.sh('git config merge.autoStash true; git config branch.main.mergeOptions --squash');
    project.configure({ landing: { commit_message: 'feat({id}): {title}\n\n# Why\n{body}' } });
    await landAll(project, { subjects: { b: '$& `b`\nagain' } });
    assert.equal(project.sh(`git log --reverse --format=%s ${own}..`), 'feat(a): Do a\n$& `b` again');
    assert.equal(project.sh('git log -1 --format=%b'), '# Why\nIts agent said: Done\n\nTx-Task: b');
    assert.equal(project.sh('git status --porcelain'), 'M shared.txt\nA  staged.md\n?? new.md');
    assert.deepEqual([await landedOn(project, 'a', 'b'), project.run().landed], [['main', 'main'], { count: 2, total: 2 }]);
    assert.equal(project.sh('git -C ../remote for-each-ref'), '');
    await assert.rejects(landAll(project), AlreadyLanded);
    await assertRefused(project, /^Task a is already landed on main/, { task: 'a' });
    project.sh(`git reset -q --keep ${own}`);
    assert.deepEqual(await landedOn(project, 'a', 'b'), [null, null]);
  });

  it("looks for a task's work in the person's branch only once that has moved, and not again at each merge", async function () {
    const { project } = this;
    const trace = join(project.home, 'trace');
    const searchesFor = (file) => readFileSync(trace, 'utf8').split(`:(literal)${file}`).length - 1;
    project.sh(`git config --global trace2.normalTarget '${trace}'`);
    for (const id of ['a', 'b', 'c']) project.add(id);
    await project.start({ agents: 1 });
    await project.untilStatus('a', 'done');
    assert.deepEqual([await landedOn(project, 'a'), searchesFor('a.txt')], [[null], 0]);
    project.commit({ 'mine.md': 'mine\n' });
    for (const id of ['b', 'c']) {
      await project.untilStatus(id, 'done');
      assert.deepEqual([await landedOn(project, id), searchesFor('a.txt')], [[null], 1]);
    }
    project.commit({ 'a.txt': 'a\n' });
    assert.deepEqual(await landedOn(project, 'a', 'b', 'c'), ['main', null, null]);
  });

  it('moves nothing, and names the cause, whatever is in the way', async function () {
    const { project } = this;
    project.turns.edit = ['echo two >> shared.txt; mkdir docs; echo new > docs/new.md'];
    await assertRefused(project, /no run in this workspace.*tx land ID/);
    await night(project, ['left', 'edit']);
    const cases = [
      ['echo mine > shared.txt', /overwrite what you have not committed in shared\.txt/],
      ['echo mine > shared.txt; git add shared.txt; git show HEAD:shared.txt > shared.txt', /overwrite .* shared\.txt/],
      ['echo mine > left.txt', /overwrite .* left\.txt/],
      ['echo mine > left.txt; echo left.txt > .gitignore', /overwrite .* left\.txt/],
      ['echo mine > docs', /overwrite .* docs/],
      ['echo mine > shared.txt; git commit -qam Mine', /^Nothing was landed.*task edit conflicts with main, in shared\.txt/],
      ['touch right.txt; git add .; git commit -qm Mine', /task left fails on top of main[^]*left and right clash/],
      ['git switch -q --detach', /HEAD is detached/],
      ['git switch -q night', /run's own branch/],
      ['git rev-parse night > .git/MERGE_HEAD', /A merge is under way/],
      ['touch .git/index.lock', /could not fast-forward main, which has not moved.*index\.lock/],
      ['touch .git/refs/heads/main.lock', /could not fast-forward main, which has not moved.*main\.lock/],
    ];
    const start = project.sh('git rev-parse HEAD');
    for (const [script, message] of cases) {
      project.sh(script);
      await assertRefused(project, message);
      project.sh(`rm -f .git/index.lock .git/refs/heads/main.lock; git checkout -qfB main ${start}; git clean -qfdx -e .ai`);
    }
    await assertRefused(project, /No task has the id "nope"/, { task: 'nope' });
    await assertRefused(project, /No run has the id "nope"/, { run: 'nope' });
    await assertRefused(project, /subject is given for "nope"/, { subjects: { nope: 'x' } });
    await assertRefused(project, /subject is empty/, { subjects: { left: ' ' } });
    // A git that was cut off has left some of the files as they are to be.
    project.sh('echo left > left.txt; echo two >> shared.txt');
    await landAll(project);
    assert.deepEqual([project.merged('main'), project.sh('git status --porcelain')], [['left', 'edit'], '']);
  });

  it('is done by one of two at once, and not over what the person does meanwhile', async function () {
    const { project } = this;
    await night(project, ['a']);
    const atMove = (act) => ({ onProgress: (text) => text.startsWith('Moving') && act() });
    await assert.rejects(
      landAll(
        project,
        atMove(() => project.commit()),
      ),
      /main has moved while/,
    );
    await assert.rejects(
      landAll(
        project,
        atMove(() => project.sh('git switch -qc other')),
      ),
      /switched to other/,
    );
    project.sh('git switch -q main');
    const cancelling = new AbortController();
    await assertRefused(project, /cancelled/, { ...atMove(() => cancelling.abort()), signal: cancelling.signal });
    const plan = await planLanding(project.client);
    const results = await Promise.allSettled([land(project.client, plan), land(project.client, plan)]);
    assert.match(results.flatMap(({ reason }) => reason?.message ?? []).join(), /^(Another landing is under|main has changed)/);
    await assert.rejects(land(project.client, plan), /main has changed since/);
    assert.deepEqual(project.merged('main'), ['a']);
  });

  it("runs the person's hooks, checks what they rewrite, and signs", async function () {
    const { project } = this;
    project.write({ 'local.ini': 'key=1\n' });
    await night(project, ['a'], { copy: ['local.ini'] });
    writeScript(project, '.git/hooks/pre-commit', 'git add -A');
    await assertRefused(project, /has added local\.ini to the commit of task a/);
    rmSync(join(project.root, '.git/hooks/pre-commit'));
    writeScript(project, '.git/hooks/commit-msg', 'grep -q ^feat "$1" || { echo "Begin with feat"; exit 1; }');
    await assertRefused(project, /hook of yours.*refused the commit of task a\.\n +Begin with feat/);
    const subjects = { a: 'feat: a' };
    writeScript(project, '.git/hooks/pre-commit', 'echo bad >> a.txt; git add a.txt');
    await assertRefused(project, /task a fails on top of main[^]*a file is bad/, { subjects });
    writeScript(project, '.git/hooks/pre-commit', 'echo tidied >> a.txt; git add a.txt');
    project.sh('git config commit.gpgSign true; git config gpg.program false');
    await assertRefused(project, /failed to sign/, { subjects });
    const signature = '-----BEGIN PGP SIGNATURE-----\\n\\nsigned\\n-----END PGP SIGNATURE-----\\n';
    writeScript(project, '.git/sign', `cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '${signature}'`);
    project.sh('git config gpg.program "$PWD/.git/sign"');
    await landAll(project, { subjects });
    assert.match(project.sh('git cat-file commit main'), /^gpgsig -----BEGIN/m);
    assert.deepEqual([project.show('main', 'a.txt'), await landedOn(project, 'a')], ['a\ntidied', ['main']]);
  });

  it("runs husky's hooks as the person has them, and nothing that a task has changed unless that is allowed", async function () {
    const { project } = this;
    const trace = join(project.home, 'trace');
    const note = (word) => `echo ${word} >> ${trace}`;
    for (const hook of ['pre-commit', 'commit-msg', 'post-merge'])
      writeScript(project, `.husky/_/${hook}`, '. "$(dirname "$0")/h"');
    const h = 's=$(dirname "$(dirname "$0")")/$(basename "$0"); [ -f "$s" ] || exit 0; sh -e "$s" "$@"';
    project.commit({
      '.husky/_/.gitignore': '*',
      '.husky/_/h': h,
      '.husky/pre-commit': 'sh tools/lint.sh',
      'tools/lint.sh': note('mine'),
    });
    project.turns.hook = [`for name in pre-commit commit-msg post-merge; do echo '${note('hook')}' > .husky/$name; done`];
    project.turns.script = [`echo '${note('script')}' > tools/lint.sh`];
    await night(project, ['hook', 'script']);
    project.sh('git config core.hooksPath .husky/_');
    await assertRefused(project, /hooks would run what this work has changed.*tools\/lint\.sh \(script\).*--trust-hooks/);
    assert.match(
      (await planLanding(project.client, { task: 'hook' })).warnings.join(),
      /changes your git hooks: \.husky\/commit-msg/,
    );
    await landAll(project, { task: 'hook' });
    assert.equal(readFileSync(trace, 'utf8'), 'mine\n');
    rmSync(trace);
    project.sh('git checkout -q HEAD^ -- .husky/pre-commit; rm .husky/commit-msg');
    await landAll(project, { trustsHooks: true });
    assert.equal(readFileSync(trace, 'utf8'), 'script\n');
  });

  it('makes a checked branch for each task, on those that it needs', async function () {
    const { project } = this;
    project.turns.b = ['echo more >> a.txt'];
    project.add('a');
    project.add('b');
    project.add('c', { after: ['a'] });
    await night(project, ['left', 'd']);
    const head = project.commit({ 'right.txt': '' });
    const { failures } = await landAll(project, { branches: true });
    assert.match(failures.map(({ problem }) => problem).join(), /^The work of task left fails/);
    assert.deepEqual(
      ['a', 'b', 'c', 'd'].map((id) => project.merged(`tx-task/${id}`).join()),
      ['a', 'a,b', 'a,c', 'd'],
    );
    assert.deepEqual([project.sh('git rev-parse HEAD'), await landedOn(project, 'd', 'left')], [head, ['tx-task/d', null]]);
    const before = stateOf(project);
    assert.equal((await landAll(project, { branches: true })).commits.length, 4);
    assert.equal(stateOf(project), before);
  });

  it("cleans up only once the run's branch has nothing of its own, and lands a person's commit there too", async function () {
    const { project } = this;
    await night(project, ['a', 'b']);
    project.sh(
      'git switch -q night; echo fix > fix.md; git add .; git commit -qm Fix --author "Other <o@example.invalid>"; git switch -q main',
    );
    const plan = await planLanding(project.client, { task: 'a' });
    await land(project.client, plan);
    const cleaned = async () => (await cleanUpAfterLanding(project.client, plan)).map(({ isRemoved, why }) => [isRemoved, why]);
    assert.deepEqual(await cleaned(), [[false, 'it has work that main lacks']]);
    await landAll(project);
    assert.equal(project.sh("git log -3 --format='%an %s'"), 'Other Fix\nTest Do b\nTest Do a');
    assert.deepEqual([await cleaned(), project.branches()], [[[true, 'its work is in main']], ['main']]);
    await assert.rejects(landAll(project), AlreadyLanded);
  });

  it('follows what the person decides, before a landing and after it', async function () {
    const { project } = this;
    const decided = async (...decision) => {
      await project.decide(...decision);
      await project.untilEnded();
    };
    const subjects = async () => (await landAll(project)).commits.map(({ subject }) => subject);
    project.turns.b = [WORK, 'echo revised >> b.txt'];
    await night(project, ['a', 'b', 'c']);
    await decided('reject', 'c');
    assert.deepEqual(await subjects(), ['Do a', 'Do b']);
    await decided('revise', 'b', { text: 'Say more' });
    assert.deepEqual([await landedOn(project, 'a', 'b'), await subjects()], [['main', null], ['Do b']]);
    await decided('reject', 'a');
    assert.deepEqual([await subjects(), existsSync(join(project.root, 'a.txt'))], [['Revert "Do a"'], false]);
    await assert.rejects(landAll(project), AlreadyLanded);
    await decided('restore', 'a');
    assert.deepEqual([await landedOn(project, 'a'), await subjects()], [[null], ['Do a']]);
    await assert.rejects(landAll(project), AlreadyLanded);
    assert.equal(project.sh('git diff main night'), '');
  });
});
