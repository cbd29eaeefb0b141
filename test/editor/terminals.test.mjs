import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import { Pane } from '../rig/stage.mjs';
import { closeEach, openOn } from '../support/editor.mjs';
import { REAL, RISKY } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

describe('Open Terminal, on real CLIs', () => {
  closeEach();
  World.each({ real: REAL });

  it('keeps each tab to its agent in a short panel, changes nothing in tmux, and shows a dead pane as Peek does', async function () {
    const { world } = this;
    const { stage } = world;
    const first = await stage.agent(claude, 'work');
    const window = ['new-window', '-P', '-F', '#{pane_id}', '-c', world.root, '-t', 'work:', '--', ...codex.argv({})];
    const second = new Pane(stage, (await stage.tmux(...window)).trim());
    await second.waitFor(codex.ready);
    const layout = () => stage.tmux('list-windows', '-a', '-F', '#{session_name} #{window_active} #{window_layout}');
    const before = await layout();

    const settings = { 'workbench.colorTheme': 'Default Dark Modern' };
    const editor = (this.editor = await openOn(world, { settings, viewport: { width: 1180, height: 520 } }));
    const { page } = editor;
    const shows = (pattern) =>
      until(
        async () => pattern.test(await editor.terminalText()),
        async () => `${pattern} in the terminal:\n${await editor.terminalText()}`,
      );
    const open = async (name, promptBox) => {
      await editor.row(name, /^ready/);
      await editor.clickRowButton(name, 'Open Terminal');
      await shows(promptBox);
      await page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
    };
    await open('claude', /❯/);
    await open('codex', /›/);
    await page.keyboard.type('only for the second');
    await shows(/› only for the second/);
    await editor.shoot('terminal-codex-dark');
    await open('claude', /❯/);
    stage.model.plan('Make the marker', [RISKY.claude.step]);
    await page.keyboard.type('Make the marker');
    await shows(/❯ Make the marker/);
    await page.keyboard.press('Enter');
    await world.agent('claude', { state: 'blocked' });
    await shows(/↑ \d+ more[^]*esc to cancel/);
    await editor.shoot('terminal-claude-dark');
    assert.doesNotMatch(await first.screen(), /only for/);
    assert.doesNotMatch(await second.screen(), /marker/);
    assert.equal(await layout(), before);

    // The key goes to the editor, and not to the agent, although the terminal has the focus.
    await page.keyboard.press('Control+Alt+y');
    await page.locator('.terminal-wrapper.active .xterm.focus').waitFor({ state: 'detached' });
    await page.keyboard.press('Escape');
    await editor.runCommand('View: Close All Editors');

    await editor.useTheme('Light Modern', 'vs');
    await editor.clickRowButton('claude', 'Open Terminal');
    await page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
    // Escape would not do here, as the editor takes it to hide any toast that shows.
    await page.keyboard.press('Enter');
    await until(() => existsSync(RISKY.claude.marker(world)), 'the marker');
    await world.message(await world.task('claude', 'Write the notes'), { delivery: 'delivered' });
    await editor.shoot('terminal-claude-light');

    process.kill((await world.agent('claude')).pid, 'SIGKILL');
    await shows(/work\/claude has ended/);
    await editor.editorText('❯');
    await editor.shoot('terminal-dead-light');
    await editor.runCommand('View: Close All Editors');
    await page.locator('.part.editor .view-lines').waitFor({ state: 'detached' });
    await editor.runCommand('TX: Open Terminal');
    await editor.answer('Open Terminal', 'work/claude');
    await editor.editorText('❯');
    assert.equal(await layout(), before);
  });
});
