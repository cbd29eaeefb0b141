import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import { REAL, RISKY } from '../support/real.mjs';
import { QUICK, World } from '../support/world.mjs';

/** Sends a message that must be held for `reason`, then clears the way and expects it once. */
async function expectHeldThenDelivered(world, reason, clear) {
  const id = await world.tx('msg', '--to', 'mine', 'yes 1\n; touch pwned');
  await world.message(id, { delivery: 'held', reason });
  await world.looks();
  await clear();
  await world.message(id, { delivery: 'delivered' });
  const { name } = await world.agent((await world.agents())[0].id, { state: 'ready' });
  const copies = (await world.prompts(name)).filter((prompt) => prompt.includes(id));
  assert.deepEqual(
    copies.map((copy) => copy.trim()),
    [`[tx ${id}] Message from the user (update): yes 1\n; touch pwned`],
  );
  assert.equal(existsSync(join(world.root, 'pwned')), false);
}

for (const cli of REAL) {
  describe(`typing into real ${cli.name}`, () => {
    World.each({ real: [cli], config: QUICK });

    it('waits out a dialog, a draft, copy mode and a leftover shell, changing nothing', async function () {
      const { world } = this;
      const { stage } = world;
      const { step, marker, dialog } = RISKY[cli.name];
      await world.serve();
      const pane = await stage.pane('mine', ['env', 'PS1=shell$ ', 'bash', '--norc']);
      await pane.submit(cli.argv().join(' '));
      await world.agent(cli.name, { state: 'ready' });

      stage.model.plan('Make the marker', [step]);
      await pane.submit('Make the marker');
      await pane.waitFor(dialog);
      await expectHeldThenDelivered(world, 'dialog', async () => {
        assert.match(await pane.screen(), dialog);
        await pane.press('Escape');
      });
      assert.equal(existsSync(marker(world)), false);

      await pane.type('half a line');
      await pane.waitFor(/half a line/);
      await expectHeldThenDelivered(world, 'draft', async () => {
        assert.match(await pane.screen(), /^[❯›].half a line$/m);
        await pane.press('C-u');
      });

      await stage.tmux('copy-mode', '-t', pane.id);
      await expectHeldThenDelivered(world, 'copy-mode', async () => {
        assert.equal(await pane.format('#{pane_in_mode}'), '1');
        await pane.press('q');
      });

      await pane.submit(cli === claude ? '/exit' : '/quit');
      await world.agent(cli.name, { state: 'killed' });
      await expectHeldThenDelivered(world, 'not-running', async () => {
        assert.match(await pane.screen(), /shell\$\s*$/);
        await pane.submit(cli.argv().join(' '));
      });
    });

    it('delivers into a pane of 47 by 7, as an attached editor panel leaves it', async function () {
      const { world } = this;
      const { pane } = await world.spawn('m', 'a');
      await world.stage.tmux('resize-window', '-t', pane, '-x', '47', '-y', '7');
      for (const text of ['One', 'Two']) await world.message(await world.tx('msg', '--to', 'a', text), { delivery: 'delivered' });
      await world.agent('a', { state: 'ready' });
    });

    it('delivers commands, escapes and mentions as plain text', async function () {
      const { world } = this;
      world.write('secret.txt', 'SECRET CONTENT');
      await world.spawn('m', 'a');
      const texts = [
        '!touch pwned',
        '/exit',
        'ends in \\',
        'ends in $HOME',
        'ends in @secret.txt',
        'a\x1b[201~\x03b\r!touch pwned',
        'long\n'.repeat(500),
      ];
      for (const text of texts)
        await world.message(await world.tx('msg', '--to', 'a', { input: text }), { delivery: 'delivered' });
      await world.agent('a', { state: 'ready' });
      const wanted = [
        /: !touch pwned$/,
        /: \/exit$/,
        /: ends in \\$/,
        /: ends in \$HOME$/,
        /\(at\)secret\.txt.*\.md first\.$/,
        /: ab\n!touch pwned$/,
        /"long".*\.md first\.$/,
      ];
      const prompts = await world.prompts('a');
      for (const [index, pattern] of wanted.entries()) assert.match(prompts[index].trim(), pattern);
      assert.deepEqual(
        [prompts.length, existsSync(join(world.root, 'pwned')), world.heard.at(-1).request.includes('SECRET CONTENT')],
        [texts.length, false, false],
      );
    });
  });
}

describe('typing into real claude', () => {
  World.each({ real: [claude], config: QUICK });

  it('takes a dim suggestion for an empty composer, and never submits it', async function () {
    const { world } = this;
    await world.serve();
    world.stage.model.plan(
      'SUGGESTION',
      Array.from({ length: 9 }, () => ({ say: 'run the tests' })),
    );
    world.stage.model.plan('Say hello', [{ run: 'echo hello' }, { say: 'Hello.' }]);
    const pane = await world.stage.agent(claude, 'mine', { env: ['CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=true'] });
    for (const text of ['Say hello', 'Say goodbye'])
      await world.message(await world.tx('msg', '--to', 'mine', text), { delivery: 'delivered' });
    await pane.waitFor(/❯.run the tests/);
    await world.message(await world.tx('msg', '--to', 'mine', 'Last'), { delivery: 'delivered' });
    assert.deepEqual(
      (await world.prompts('claude')).map((prompt) => prompt.trim().replace(/^\[tx \w+\] .*: /, '')),
      ['Say hello', 'Say goodbye', 'Last'],
    );
  });

  it('sends its own prompt again when its interrupt has put that back in the composer', async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...QUICK.state, distraction_threshold: 4000, stall_threshold: 3000 } });
    world.stage.model.plan('Hang at once', [{ hang: true }, { run: 'tx done' }, { say: 'Finished.' }]);
    await world.spawn('m', 'a', '--init', 'Hang at once');
    await world.notice(/has finished/);
    assert.ok((await world.history('a')).includes('distracted/stalled'));
  });
});
