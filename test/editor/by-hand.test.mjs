import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import codex from '../rig/clis/codex.mjs';
import { clickButtonOn } from '../rig/editor.mjs';
import { closeEach, openOn, STATUS } from '../support/editor.mjs';
import { REAL } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const QUESTION =
  'Nothing reads fax_number any more.\n\nShould I drop the column?\n1. Drop it now, which cannot be undone once the migration has run in production, and loses 4,000 values\n2. Keep it for one release';
const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');

describe('real agents that were started by hand, at the default width of the sidebar', function () {
  this.timeout(400_000);
  closeEach();
  World.each({ real: REAL });

  it('are told apart with nothing typed, and get a reply, a nudge and approvals, beside other repositories', async function () {
    const { world } = this;
    const { stage } = world;
    const heard = (pattern) =>
      until(() => world.heard.find(({ prompt }) => pattern.test(prompt)), `the model to hear ${pattern}`);
    const start = async (cli, session, prompt, say, options) => {
      const pane = await stage.agent(cli, session, options);
      stage.model.plan(prompt, [{ say }]);
      await pane.submit(prompt);
      await heard(new RegExp(prompt));
      return pane;
    };
    const finished = await start(
      claude,
      'api',
      'Fix the login test',
      `Fixed the login test.\n\n${numbered(60, (index) => `- Case ${index} passes`)}`,
    );
    const asking = await start(codex, 'db', 'Tidy the users table', QUESTION, { daemon: true });
    await start(claude, 'web', 'Rename the cart', 'The files are moved. Now I will fix the imports.');
    await start(codex, 'posts', 'Write a post', 'Which title do you prefer?', { cwd: '../blog' });
    await world.git('init', '-q', '-b', 'main');
    await world.git('init', '-q', '-b', 'draft', '../blog');
    const editor = (this.editor = await openOn(world, { viewport: { width: 1180, height: 680 } }));
    const { page } = editor;
    const rowWith = (text) => page.locator('.part.sidebar .monaco-list-row').filter({ hasText: text }).first();
    const click = (text, button) => clickButtonOn(rowWith(text), button);

    const rows = [
      await editor.row('claude', /^finished: Fixed the login test/),
      await editor.row('codex', /^asks: Should I drop the column\?/),
      await editor.row('claude', /^stopped early: Now I will fix the imports/),
    ];
    assert.deepEqual(
      rows.map(({ icon }) => icon),
      ['pass-filled', 'question', 'squirrel'],
    );
    await editor.row('api', /^main · 1 agent/);
    await editor.needs('Should I drop the column?');
    await editor.runCommand('TX: Show Other Repositories');
    await editor.row('blog', /^draft/);
    await editor.row('codex', /^asks: Which title/);
    assert.equal(await editor.statusBarText(STATUS), '1 distracted, 1 waiting for you');
    await page.mouse.move(800, 150);
    await editor.shoot('by-hand-dark');
    await editor.useTheme('Light Modern', 'vs');
    await editor.shoot('by-hand-light');
    assert.deepEqual(
      world.heard.filter(({ prompt }) => prompt.includes('[tx')),
      [],
    );

    await click('asks: Should I', 'Reply');
    const { answerPage } = editor;
    await answerPage.getByText('2. Keep it for one release').waitFor();
    assert.deepEqual((await answerPage.locator('.text').textContent()).split(/\n+/), QUESTION.split(/\n+/));
    await page.keyboard.type('Keep it');
    await page.keyboard.press('Shift+Enter');
    await page.keyboard.type('for now');
    await editor.shoot('by-hand-reply');
    await page.keyboard.press('Enter');
    await heard(/Keep it\nfor now \(This answers your question "Should I drop the column\?"\)/);
    await editor.needs();
    await clickButtonOn(rowWith('stopped early'), 'Nudge', 'double-click');
    await heard(/Please carry on with it/);
    await click('finished: Fixed', 'Peek');
    await editor.editorText('for shortcuts');
    await editor.row('claude', /^ready · Fixed the login test/);
    await editor.shoot('by-hand-peek');
    assert.deepEqual(
      (await editor.notifications()).filter(({ message }) => /moved on|in a turn/.test(message)),
      [],
    );

    const path = world.write(
      'cart.js',
      numbered(40, (index) => `export const price${index} = ${index};`),
    );
    const edit = { file_path: path, old_string: 'price20 = 20', new_string: 'price20 = 2000' };
    stage.model.plan('Raise a price', [
      { tool: { name: 'Read', input: { file_path: path } } },
      { tool: { name: 'Edit', input: edit } },
    ]);
    await finished.submit('Raise a price');
    await editor.needs('Edit cart.js');
    await editor.clickRow('Edit cart.js');
    await page.locator('.monaco-diff-editor .editor.modified').getByText('2000').first().waitFor();
    await editor.choice('1. Yes').waitFor();
    await editor.shoot('by-hand-diff');
    await page.keyboard.type('1\n');
    await until(() => readFileSync(path, 'utf8').includes('= 2000;'), 'the edit');
    await page.locator('.monaco-diff-editor').waitFor({ state: 'hidden' });

    const patch = `*** Begin Patch\n*** Add File: ${join(stage.home, 'one.txt')}\n+first file\n*** Add File: ${join(stage.home, 'two.txt')}\n+second file\n*** End Patch`;
    stage.model.plan('Add two files', [{ script: `text(await tools.apply_patch(${JSON.stringify(patch)}));` }]);
    await asking.submit('Add two files');
    await editor.needs('Edit one.txt, two.txt');
    await editor.clickRow('Edit one.txt, two.txt');
    await editor.editorText('second file');
    await editor.choice('3. No').waitFor();
    await editor.shoot('by-hand-patch');
    await page.keyboard.type('3\n');
    await editor.needs('codex waits for instructions');

    await asking.submit('/plan');
    await asking.waitFor(/Plan mode/);
    stage.model.plan('Plan it', [
      {
        say: `<proposed_plan>\n# Move the data\n\n${numbered(60, (index) => `${index + 1}. Step ${index + 1}`)}\n</proposed_plan>`,
      },
    ]);
    await asking.submit('Plan it');
    await click('Plan: Move the data', 'Answer Prompt');
    await answerPage.getByText('60. Step 60').waitFor();
    const lastChoice = await answerPage.locator('.choice').last().boundingBox();
    assert.ok(lastChoice.y + lastChoice.height < page.viewportSize().height);
    await editor.shoot('by-hand-plan');
    await page.keyboard.press('Escape');
    await page.locator('iframe.webview').waitFor({ state: 'detached' });

    const [opened] = await Promise.all([page.context().waitForEvent('page'), click('draft', 'Open Folder')]);
    await until(
      () => opened.url().endsWith('blog'),
      () => `the other folder in ${opened.url()}`,
    );
  });
});

describe('what has gone wrong', function () {
  this.timeout(400_000);
  closeEach();
  World.each({ config: { state: { ...QUICK.state, auto_recovery: false } } });

  it('has its next step on its row, is opened from a merged notification, and is what Check Setup says', async function () {
    const { world } = this;
    // The editor takes its PATH from a login shell, on which the stand-in does not come first.
    world.write(world.workspace.userConfig, { clis: { claude: { command: join(world.bin, 'claude') } } });
    const editor = (this.editor = await openOn(world));
    world.write('meshes/mesh-configs/team.json', { type: 'persistent', agents: ['one', 'two'] });
    await until(async () => (await world.owner())?.role === 'editor', 'the window to supervise');
    await world.tx('spawn', 'team');

    for (const name of ['one', 'two'])
      world.write(`.ai/tx/msgs/${name}.md`, `---\nfrom: team/${name}\nto: user\ntype: update\n---\nNews from ${name}\n`);
    await editor.clickNotificationButton('Open', '2 messages are for you');
    await editor.pick('News from two');
    await editor.editorText('from: team/two');

    process.kill((await world.agent('one')).pid, 'SIGKILL');
    assert.deepEqual((await editor.toast(/team\/one needs you: crashed/)).buttons, ['Start Again', 'Open']);
    await editor.clickRowButton('one', 'Start Again');
    await editor.row('one', /^ready/);
    await world.tx('stop', 'team');
    await editor.row('team', /^stopped/);
    await editor.clickRowButton('team', 'Spawn');
    for (const name of ['one', 'two']) await editor.row(name, /^ready/);

    await editor.runCommand('TX: Start Demo');
    await editor.row('codex', /^asks/);
    assert.match(await editor.statusBarText(STATUS), /^2 agents · Demo: .*waiting for you/);
    await editor.runCommand('TX: Show Timeline');
    const lanes = editor.timeline.locator('.lanes');
    await until(async () => {
      await lanes.press('ArrowDown');
      return (await editor.timeline.locator('.details').textContent()).includes('Question Drop the column? 1. Drop it now');
    }, 'the question in the details');
    await editor.runCommand('TX: Stop Demo');

    // Only the supervisor knows of this problem.
    await world.whileOwnerIsStopped(() => {
      rmSync(world.workspace.stateFiles, { recursive: true });
      world.write(world.workspace.stateFiles, 'a file in place of the folder');
    });
    await world.notice(/State files cannot be written/);
    await editor.runCommand('TX: Check Setup');
    await editor.editorText('with 2 agents');
    await editor.editorText('1 problem to mend');
  });
});
