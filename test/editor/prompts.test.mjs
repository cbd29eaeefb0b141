import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { clickAtOnce } from '../rig/editor.mjs';
import { closeEach, openOn } from '../support/editor.mjs';
import { heldUntil, REAL, RISKY } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

const CHOICES = { claude: { yes: '1. Yes', no: /\d\. No\b/ }, codex: { yes: /1\. Yes, proceed/, no: /\d\. No, and tell/ } };

describe('real agents, from the editor', function () {
  this.timeout(400_000);
  closeEach();
  World.each({ real: REAL, config: { state: { activity_check_interval: 500 } } });

  it('are approved, denied and peeked at, never for a prompt that has changed, and are followed in its own terminals', async function () {
    const { world } = this;
    const { model } = world.stage;
    const settings = { 'txSquirrel.notifications': 'problems', 'txSquirrel.longTurnSeconds': 1 };
    const [editor] = await Promise.all([
      openOn(world, { settings }).then((opened) => (this.editor = opened)),
      ...REAL.map((cli) => world.stage.agent(cli, cli.name)),
    ]);
    await editor.widenSidebar(150);

    for (const { name } of REAL) {
      const command = (file) => RISKY[name].step.run.replace('marker', `${name}-${file}`);
      const step = (file) => ({ ...RISKY[name].step, run: command(file) });
      const made = (file) => existsSync(join(world.root, command(file).slice('touch '.length)));
      const pane = world.paneOf(await world.agent(name, { state: 'ready' }));
      model.plan(`Work, ${name}`, [step('one'), step('two'), step('three')]);
      await pane.submit(`Work, ${name}`);

      // Two clicks.
      await editor.needs(command('one'));
      await editor.clickRow(command('one'));
      await editor.answerPage.getByText(command('one')).first().waitFor();
      await editor.page.keyboard.press('Enter');
      await editor.shoot(`prompt-${name}`);
      assert.equal((await world.client.call('peek', { target: `${name}/${name}` })).prompt.subject, command('one'));
      await editor.page.keyboard.type('1\n');
      await until(() => made('one'), 'the approved command to run');

      // Someone answers in the terminal while the editor still shows that prompt.
      await editor.needs(command('two'));
      await editor.page.keyboard.press('Control+Alt+y');
      await editor.answerPage.getByText(command('two')).first().waitFor();
      // Claude Code ignores a key that comes just after its dialog.
      await world.agent(name, ({ since }) => Date.now() - Date.parse(since) > 1500);
      await pane.press('1');
      await editor.needs(command('three'));
      await editor.choice(CHOICES[name].yes).click();
      await editor.clickNotificationButton('Show Prompt', 'no longer shows that prompt, so nothing was sent');
      await editor.answerPage.getByText(command('three')).first().waitFor();
      await editor.choice(CHOICES[name].no).click();
      await world.agent(name, { state: 'ready' });
      await editor.needs(`${name} waits for instructions`);
      assert.deepEqual(['one', 'two', 'three'].map(made), [true, true, false]);

      model.plan(`Report, ${name}`, [{ say: `All is well with ${name}.` }]);
      await editor.clickNotificationButton('Peek', `${name}/${name} has finished a turn of`);
      await editor.editorText('═══ Screen');
      await pane.submit(`Report, ${name}`);
      await until(
        async () => new RegExp(`[●•]\\s+All is well with ${name}`).test(await editor.documentText()),
        'the peek to follow',
      );
      assert.equal(await pane.format('#{window_width}x#{window_height}'), '120x36');
      await editor.shoot(`peek-${name}`);
      await editor.runCommand('Notifications: Clear All Notifications');
    }

    // Plain `codex`, whose log cannot be told, and `claude`, each in a terminal of the editor's own.
    world.write('../.bashrc', `PATH='${world.env.PATH}'\n`);
    // tmux would end with its last session, and an agent that had not been missed by then would need a person.
    await world.stage.tmux('new-session', '-d', '-s', 'other', 'cat');
    for (const { name } of REAL) await world.stage.tmux('kill-session', '-t', name);
    for (const { name, ready } of REAL) {
      const state = (pattern) =>
        until(
          async () =>
            (await editor.treeRows()).some(
              ({ label, description }, index, rows) =>
                label === name &&
                pattern.test(description) &&
                rows.findLast((row, at) => at < index && row.level === 1).label === 'editor terminals',
            ),
          async () => `${name} to be ${pattern} in ${JSON.stringify(await editor.treeRows())}`,
        );
      const shows = (pattern) =>
        until(
          async () => pattern.test(await editor.terminalText()),
          async () => `${pattern} in ${await editor.terminalText()}`,
        );
      await editor.runCommand('Terminal: Create New Terminal');
      if (name === 'claude') await editor.runCommand('View: Toggle Maximized Panel');
      await shows(/^\S*[$#] *$/m);
      await editor.page.keyboard.type(`${name}\n`);
      await shows(ready);
      await state(/^ready/);
      model.plan(`outside, ${name}`, [heldUntil(() => state(/^working/), RISKY[name].step)]);
      await editor.page.keyboard.type(`outside, ${name}`, { delay: 30 });
      await shows(new RegExp(`outside, ${name}`));
      await editor.page.keyboard.press(name === 'codex' ? 'Tab' : 'Enter');
      await state(/^allow\? touch/);
    }
    await editor.needs('touch marker.txt', 'touch ../marker.txt');
    await clickAtOnce(editor.page.locator('.part.sidebar .monaco-list-row[aria-label^="claude, allow"]'));
    await until(
      async () => /Do you want to proceed/.test(await editor.terminalText()),
      "Claude Code's terminal to come to the front",
    );
    await editor.shoot('outside');
    await editor.page.keyboard.press('1');
    await editor.needs('touch ../marker.txt');
    await editor.row('claude', /^finished: OK/);
  });
});
