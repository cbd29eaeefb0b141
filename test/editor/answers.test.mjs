import assert from 'node:assert/strict';
import claude from '../rig/clis/claude.mjs';
import { closeEach, openOn } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

describe('answers to real Claude Code, at the default width', function () {
  this.timeout(400_000);
  closeEach();
  World.each({ real: [claude] });

  it('wait behind a draft, reach no later question, are given beside all that was asked, and outlast tmux', async function () {
    const { world } = this;
    const { model } = world.stage;
    const [editor, pane] = await Promise.all([
      openOn(world).then((opened) => (this.editor = opened)),
      world.stage.agent(claude, 'work'),
    ]);
    const { page, answerPage } = editor;
    model.plan('Tidy up', [{ say: 'Warning: it deletes 40,000 rows.\n\nShall I delete the old backups?' }]);
    model.plan('No, keep them', [{ say: 'Shall I drop the staging database?' }]);
    await pane.submit('Tidy up');
    await editor.needs('Shall I delete the old backups?');
    await pane.type('No, keep them');
    await pane.waitFor(/No, keep them/);
    await editor.clickRow('Shall I delete the old backups?');
    await answerPage.getByText('40,000 rows').waitFor();
    await editor.reply('Yes, go ahead');
    await answerPage.getByText('Waiting: someone has typed a draft.').waitFor();
    await editor.row('claude', /^reply waiting: someone has typed a draft/);
    await editor.shoot('answers-waiting');
    await pane.press('Enter');
    await answerPage.getByText('Not delivered: The agent has moved on').waitFor();
    await editor.toast(/was not delivered\. The agent has moved on/);
    await editor.useTheme('Light Modern', 'vs');
    await editor.shoot('answers-withdrawn');
    await editor.runCommand('View: Close All Editors');
    await editor.runCommand('Notifications: Clear All Notifications');

    const command = `touch ${Array.from({ length: 150 }, (_, index) => `file-number-${index}.txt`).join(' ')}`;
    const path = world.write('prices.js', 'export const old = 1;\n');
    model.plan('Make files', [
      { tool: { name: 'Read', input: { file_path: path } } },
      { tool: { name: 'Write', input: { file_path: path, content: 'export const fresh = 2;\n' } } },
      { run: command },
    ]);
    await pane.submit('Make files');
    await pane.waitFor(/Do you want to overwrite/);
    await world.agent('claude', { reason: 'permission' });
    await editor.clickRowButton('claude', 'Answer Prompt');
    await editor.choice('1. Yes').waitFor();
    const diff = page.locator('.monaco-diff-editor');
    await Promise.all(['old', 'fresh'].map((word) => diff.getByText(word).locator('visible=true').first().waitFor()));
    const [diffBox, choiceBox] = await Promise.all([diff.boundingBox(), editor.choice('1. Yes').boundingBox()]);
    assert.ok(choiceBox.x >= diffBox.x + diffBox.width);
    await editor.shoot('answers-overwrite');
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await diff.waitFor({ state: 'hidden' });
    await pane.waitFor(/Do you want to proceed/);
    await world.agent('claude', ({ prompt }) => prompt?.startsWith('touch'));
    await editor.clickRowButton('claude', 'Answer Prompt');
    await answerPage.getByText('file-number-149.txt').first().waitFor();
    await answerPage.getByText('Scroll to read all of it').waitFor();
    await editor.shoot('answers-long-command');
    await editor.choice(/\d\. No\b/).click();
    await world.agent('claude', { state: 'ready' });
    assert.deepEqual(
      world.heard.filter(({ prompt }) => prompt.includes('go ahead')),
      [],
    );

    await world.stage.killServer();
    await editor.clickNotificationButton('Resume Conversations', 'tmux has ended, and with it 1 agent: work/claude');
    await editor.toast(/To resume work\/claude, run this in a tmux pane: cd \S+ && claude --resume [\w-]+$/);
    await until(
      async () => (await editor.treeRows(1)).some(({ label }) => label.includes('tmux has ended')),
      'the loss in Needs You',
    );
    await editor.shoot('answers-lost');
  });
});
