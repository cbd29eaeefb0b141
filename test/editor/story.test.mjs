import assert from 'node:assert/strict';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import { closeEach, openOn, STATUS } from '../support/editor.mjs';
import { obey, REAL, RISKY } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

const THEMES = { claude: ['dark', 'Default Dark Modern'], codex: ['light', 'Default Light Modern'] };

describe('the squirrel, end to end, with the packaged extension', () => {
  closeEach();
  World.each({ real: REAL });

  for (const { name } of REAL) {
    it(`real ${name} drops a task, and is nudged by itself, nudged by a click, and reset`, async function () {
      const { world } = this;
      const { stage } = world;
      const heard = (pattern) =>
        until(() => world.heard.find(({ prompt }) => pattern.test(prompt)), `the model to hear ${pattern}`);
      const asking = await stage.agent(claude, 'api');
      await stage.agent(codex, 'web', { daemon: true });
      const [theme, themeName] = THEMES[name];
      const settings = { 'workbench.colorTheme': themeName };
      const editor = (this.editor = await openOn(world, {
        settings,
        viewport: { width: 1180, height: 520 },
        context: { deviceScaleFactor: 1.5 },
      }));
      await editor.row('claude', /^ready/);
      await editor.row('codex', /^ready/);
      assert.equal((await world.owner()).role, 'editor');
      await editor.widenSidebar(370);

      await editor.runCommand('TX: Spawn');
      await editor.answer("The agent's name", 'writer');
      await editor.answer('Which CLI?', name);
      await editor.row('writer', /^ready/);

      // With the default thresholds, and nobody clicking.
      stage.model.plan('Reminder', [obey, { say: 'The notes are written.' }]);
      stage.model.plan('Write the release notes', [{ say: 'Next I will write the notes.' }]);
      await editor.clickRowButton('writer', 'Send Task');
      const givenAt = Date.now();
      await editor.answer('What should it do?', 'Write the release notes');
      const row = await editor.row(
        'writer',
        /^stopped early · Write the release notes · distracted: stopped without finishing its task/,
      );
      const toast = await editor.toast(/writer is distracted/);
      const rows = await editor.treeRows();
      assert.deepEqual(
        [row.icon, toast.buttons, rows.filter(({ badge }) => badge).map(({ badge }) => badge)],
        ['squirrel', ['Nudge', 'Reset', 'Open'], ['🐿️1', '🐿️']],
      );
      assert.deepEqual([await editor.statusBarText(STATUS), await editor.activityBadge()], ['1 distracted', '1']);
      assert.match(await editor.page.locator(`[id="${STATUS}"]`).getAttribute('class'), /warning-kind/);
      await editor.page.mouse.move(800, 150);
      await editor.shoot(`story-${theme}`);
      await editor.toast(/writer has finished/);
      await editor.row('writer', /^ready/);
      const { transitions } = await world.agent('writer');
      // Its turn cannot have ended before the task was given, however late that turn was published.
      const idleMs = Date.parse(transitions.find(({ to }) => to === 'distracted').at) - givenAt;
      assert.ok(idleMs >= 10_000, `distracted after ${idleMs} ms`);

      await editor.clickRowButton('writer', 'Open Terminal');
      await until(async () => /[❯›]/.test(await editor.terminalText()), "the agent's composer in the terminal");

      // From here on only a person acts.
      await editor.runCommand('Notifications: Clear All Notifications');
      world.write('.tx/config.json', { state: { auto_recovery: false, distraction_threshold: 1500 } });
      const id = await world.task('writer', 'Update the changelog');
      await editor.clickNotificationButton('Nudge', 'Update the changelog');
      await heard(new RegExp(`Reminder: task ${id} \\("Update the changelog"\\)`));
      await world.agent('writer', { state: 'distracted', distractionCount: 2 });
      const before = world.heard.length;
      stage.model.plan('Update the changelog', [obey, { say: 'It is up to date.' }]);
      await editor.clickNotificationButton('Reset', 'Update the changelog');
      await editor.toast(/writer has finished/);
      const { prompt, request } = world.heard[before];
      assert.deepEqual(
        [prompt.startsWith(`[tx ${id}] Task from`), request.includes('release notes'), request.includes('is still open')],
        [true, false, false],
      );

      stage.model.plan('Make the marker', [RISKY.claude.step]);
      await asking.submit('Make the marker');
      assert.deepEqual((await editor.toast(/api\/claude is blocked: waiting for permission/)).buttons, ['Answer', 'Open']);
      await editor.tooltip('claude', /→\sblocked\s\(waiting\sfor\spermission\)/);
      await editor.shoot(`tooltip-${theme}`);
    });
  }
});
