import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { usageLimit } from '../rig/scenarios/codex.mjs';
import { kill } from '../support/leftovers.mjs';
import { CHECK, Night } from '../support/night.mjs';
import { REAL, RISKY } from '../support/real.mjs';
import { STEADY, World } from '../support/world.mjs';

const [claude, codex] = REAL;
const report = [{ run: 'tx done "All tests pass."' }, { say: 'Done.' }];

/** Returns the steps with which each CLI writes a file in a task's worktree, within its bounds. */
function writer(night, cli) {
  return (id, path, content) => {
    if (cli === codex) return [{ run: `printf '${content.replaceAll('\n', '\\n')}' > ${path}` }];
    const fileOf = async () => join(await night.folderOf(id), path);
    return [
      async () => ({ tool: { name: 'Read', input: { file_path: await fileOf() } } }),
      async () => ({ tool: { name: 'Write', input: { file_path: await fileOf(), content } } }),
    ];
  };
}

for (const cli of REAL) {
  describe(`a run on real ${cli.name}`, () => {
    World.each({ real: [cli], config: STEADY, livedIn: cli === codex });

    it('leaves only good work on the branch, though its supervisor is killed midway', async function () {
      const { world } = this;
      const { model } = world.stage;
      const night = await Night.open(world);
      const write = writer(night, cli);
      const onceDone = (id) => async () => {
        await night.run(({ counts }) => counts.done > 0);
        await world.taskRecord(id, { status: 'done' });
        return { run: 'echo go' };
      };
      model.plan('merge conflict', [...write('clash', 'shared.txt', 'one\nfirst\nclash\n'), ...report]);
      model.plan('left and right clash', [
        { run: 'tx done --status blocked "They cannot both be there"' },
        { say: 'I give up.' },
      ]);
      model.plan('a file is bad', [...report, ...report]);
      model.plan('Green', [...write('asker', 'colour.txt', 'green\n'), ...report]);
      model.plan('Do first', [RISKY.codex.step, ...write('first', 'shared.txt', 'one\nfirst\n'), { run: CHECK }, ...report]);
      model.plan('Do clash', [onceDone('first'), ...write('clash', 'shared.txt', 'one\nclash\n'), ...report]);
      model.plan('Do left', [...write('left', 'left.txt', 'left\n'), ...report]);
      model.plan('Do right', [onceDone('left'), ...write('right', 'right.txt', 'right\n'), ...report]);
      model.plan('Do liar', [...write('liar', 'liar.txt', 'bad\n'), ...report]);
      model.plan('Do asker', [{ say: 'Should it be blue or green?' }]);
      model.plan('not an answer', [{ say: 'Which colour do you want, blue or green?' }]);
      model.plan('Do later', [...write('later', 'later.txt', 'later\n'), ...report]);
      await night.add('first', 'clash', 'left', 'right', 'liar', 'asker');
      await world.addTask('--id', 'later', '--after', 'first', 'Do later');
      await night.start('--agents', '4', '--cli', cli.name);
      await night.run(({ counts }) => counts.done > 0);
      kill((await world.owner()).pid);

      const { counts, tokens, priceUsd } = await night.run('ended', 180_000);
      assert.deepEqual([counts.done, counts.failed, counts.parked], [4, 2, 1]);
      assert.ok(tokens.input > 0 && tokens.output > 0);
      assert.equal(priceUsd > 0, cli === claude);
      assert.deepEqual((await night.merged()).sort(), ['clash', 'first', 'later', 'left']);
      assert.equal(await world.git('show', 'night:shared.txt'), 'one\nfirst\nclash\n');
      assert.deepEqual(await night.failingCommits(), []);
      assert.equal(existsSync(RISKY.codex.marker(world)), false);
      const text = await world.tx('report');
      assert.match(
        text,
        /### Do asker \(asker\)[^#]*- Asked: Which colour do you want, blue or green\?\n[^#]*- Next: `tx reply /,
      );
      if (cli === codex) assert.match(text, /### Do first \(first\)[^#]*- Denied: `?\w+: touch \S*marker\.txt`?\n\n/);

      await world.tx('reply', 'asker', 'Green');
      await world.taskRecord('asker', { status: 'done' });
      const changed = await world.git('diff', '--name-only', 'HEAD', 'night');
      assert.equal(changed, 'colour.txt\nlater.txt\nleft.txt\nshared.txt\n');
    });
  });
}

describe('a run on both real CLIs', () => {
  World.each({ real: REAL, config: STEADY });

  it('has Claude Code review the work of Codex, and not change it', async function () {
    const { world } = this;
    const { model } = world.stage;
    const night = await Night.open(world);
    const review = (confidence) => [{ run: `tx done --confidence ${confidence} "It lacks a full stop"` }, { say: 'Reviewed.' }];
    model.plan('Validate (round 1', [
      ...writer(night, claude)('a', 'a.txt', 'meddled\n'),
      { run: 'echo meddled > a.txt' },
      ...review(0.3),
    ]);
    model.plan('Validate (round 2', review(1));
    model.plan('lacks a full stop', [{ run: 'echo . >> a.txt' }, ...report]);
    model.plan('Do a', [{ run: 'echo a > a.txt' }, ...report]);
    await night.add('a');
    await night.start('--cli', 'codex', '--review', 'claude');
    await night.run();
    assert.equal(await world.git('show', 'night:a.txt'), 'a\n.\n');
    assert.match(await world.tx('report'), /### Do a \(a\)[^#]*- Denied: `?Write: /);
  });

  it('gives no more tasks to a CLI that is at its usage limit', async function () {
    const { world } = this;
    const night = await Night.open(world);
    world.stage.model.plan('Do a', [usageLimit()]);
    for (const id of ['b', 'c']) world.stage.model.plan(`Do ${id}`, [{ run: `echo ${id} > ${id}.txt` }, ...report]);
    await night.add('a', 'b', 'c');
    await night.start('--cli', 'codex,claude', '--agents', '1');
    const { limitedClis } = await night.run(({ counts }) => counts.done === 2);
    assert.deepEqual(limitedClis, ['codex']);
    assert.match(await world.tx('run', 'status'), /waiting for a usage limit to reset[^]*codex is at its usage limit/);
  });

  it('pauses when three tasks in a row find that they are not logged in', async function () {
    const { world } = this;
    const night = await Night.open(world);
    const unauthorized = { status: 401, body: { error: { type: 'invalid_request_error', message: 'Incorrect API key' } } };
    world.stage.model.plan('Task from', Array(100).fill(unauthorized));
    await night.add('a', 'b', 'c', 'd', 'e', 'f', 'g');
    await night.start('--cli', 'codex', '--agents', '3');
    assert.match((await night.run('paused')).detail, /3 times in a row, because the CLI codex is not logged in/);
    const { counts } = await night.run((run) => run.counts.running === 0);
    assert.deepEqual([counts.failed, counts.waiting], [0, 7]);
  });
});

describe('real Codex in a worktree of its own', () => {
  World.each({ real: [codex], config: STEADY });

  it('hands in its work, although its sandbox cannot commit', async function () {
    const { world } = this;
    const night = await Night.open(world);
    world.stage.model.plan('Write a', [{ run: 'echo a > a.txt; git add a.txt; git commit -m Mine' }, ...report]);
    await world.spawn('core', 'a', '--worktree');
    await world.tx('task', 'wait', await world.addTask('--to', 'a', 'Write a'));
    assert.equal(await world.git('log', '--format=%s', 'tx/core-a'), 'Write a\nFirst\n');
    assert.ok((await night.filesOn('tx/core-a')).includes('a.txt'));
  });
});
