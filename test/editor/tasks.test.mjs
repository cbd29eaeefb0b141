import assert from 'node:assert/strict';
import { join } from 'node:path';
import { clickAtOnce } from '../rig/editor.mjs';
import { closeEach, openOn, STATUS, taskMoves } from '../support/editor.mjs';
import { Night } from '../support/night.mjs';
import { obey, REAL } from '../support/real.mjs';
import { allowEdits, EDITS, writeProject } from '../support/sum-project.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const THEMES = { claude: 'Default Dark Modern', codex: 'Default Light Modern' };
const viewport = { width: 1400, height: 850 };

describe('tasks in the editor', () => {
  describe('on the real CLIs', () => {
    closeEach();
    World.each({ real: REAL, config: STEADY });

    for (const { name } of REAL) {
      it(`real ${name} has a false claim sent back and passed, and another fail three times`, async function () {
        const { world } = this;
        const { model } = world.stage;
        writeProject(world);
        allowEdits(world);
        await world.git('init');
        await world.git('add', '.');
        await world.git('commit', '-m', 'first');
        const editor = (this.editor = await openOn(world, { viewport, settings: { 'workbench.colorTheme': THEMES[name] } }));
        const tasks = taskMoves(editor);
        await editor.widenSidebar(330);
        const { sessionName } = await world.spawn('shop', 'coder', '--cli', name, '--worktree');
        const send = async (text, check) => {
          await editor.clickRowButton('coder', 'Send Task');
          await tasks.boxButton('Set the Check');
          await editor.answer('Which command must pass?', check);
          await editor.page.getByText(`It is done once "${check}" passes`).waitFor();
          await editor.shoot(`task box ${name}`);
          await editor.answer('What should it do?', text);
        };

        const worktree = join(world.workspace.private, 'worktrees', sessionName);
        model.plan('expected 5, got -1', [EDITS[name](worktree), obey, { say: 'It is mended.' }]);
        model.plan('Write the sum', [{ run: 'tx done "All tests pass."' }, { say: 'Done.' }]);
        await send('Write the sum', 'npm test');
        await tasks.row('Write the sum', /^done, check passed · shop-\w+\/coder · [\d.]+k in, 200 out/);

        model.plan(
          'Do the impossible',
          [1, 2, 3].flatMap(() => [obey, { say: 'This time it works.' }]),
        );
        await send('Do the impossible', 'echo still wrong; exit 2');
        await editor.toast(/Task "Do the impossible" has failed\. Its check still fails after 3 attempts/);
        await editor.needs('Do the impossible');
        await clickAtOnce(tasks.rowOf('Write the sum'));
        await editor.editorText('Attempt 2');
        assert.match(
          await editor.documentText(),
          /done, check passed[^]*All tests pass\.[^]*expected 5, got -1[^]*"npm test" passed[^]*added +sum\.js/,
        );
        await tasks.rowOf('Do the impossible').hover();
        await editor.shoot(`tasks ${name}`);

        await tasks.click('Write the sum', 'Open Changes');
        await editor.editorText('module.exports');
        await editor.shoot(`task changes ${name}`);
        await tasks.click('Do the impossible', 'Dismiss Task');
        await editor.needs();
        await editor.runCommand('TX: Show Task Report');
        await editor.editorText('1 failed, 1 done with a passed check');
        await editor.shoot(`task report ${name}`);
      });
    }
  });

  describe('on stand-ins', () => {
    closeEach();
    World.each({ config: { state: { ...STEADY.state, auto_recovery: false }, tasks: { check: 'echo approved' } } });

    it('are sent as several lines or as the selection, cancelled, retried, and have their check approved', async function () {
      const { world } = this;
      world.write('cart.js', 'const one = 1;\nconst two = 3;\n');
      const editor = (this.editor = await openOn(world, { viewport }));
      const { page } = editor;
      const tasks = taskMoves(editor);
      await editor.widenSidebar(330);
      const { id } = await world.spawn('m', 'sleeper');
      const textOf = async (index) =>
        (await world.taskRecord((await until(async () => (await world.client.call('tasks', {}))[index], 'the task')).id)).text;

      await editor.clickRowButton('sleeper', 'Send Task');
      await tasks.boxButton('Write Several Lines');
      await editor.toast(/Write the task for/);
      await page.locator('.part.editor .view-lines').click();
      await page.keyboard.insertText('Mend the cart\nand its tests');
      await editor.shoot('task draft');
      await page.locator('.editor-actions').getByRole('button', { name: 'Send Document as Task' }).click();
      assert.equal(await textOf(0), 'Mend the cart\nand its tests');
      await page.locator('.part.editor .tab').waitFor({ state: 'detached' });

      await editor.runCommand('Go to File');
      await editor.answer('Search files by name', 'cart.js');
      await editor.editorText('two');
      await page.locator('.part.editor .view-line').filter({ hasText: 'two' }).click({ clickCount: 3 });
      await editor.runCommand('TX: Send Selection as Task');
      await editor.answer('Which agent?', 'sleeper');
      await editor.answer('What should it do?', 'Why three?');
      assert.equal(await textOf(1), 'Why three?\n\nIn cart.js, line 2:\n```javascript\nconst two = 3;\n```');

      await tasks.row('Why three?', /^queued/);
      await tasks.click('Why three?', 'Cancel Task');
      await tasks.row('Why three?', /^cancelled/);
      await tasks.click('Why three?', 'Retry Task');
      await tasks.row('Why three?', /^queued/);

      await world.as(id, 'done', '[Click](command:workbench.action.closeWindow)');
      await tasks.row('Mend the cart', /its check needs your approval/);
      await tasks.click('Mend the cart', 'Approve Checks');
      await page.locator('.monaco-dialog-box').getByText('echo approved').waitFor();
      await editor.shoot('task approval');
      await editor.confirm('Approve');
      await tasks.row('Mend the cart', /^done, check passed/);
    });

    it("keep a draft's check across a reload, are sent to a mesh, and have a mistyped check corrected", async function () {
      const { world } = this;
      const editor = (this.editor = await openOn(world, { viewport }));
      const { page } = editor;
      const tasks = taskMoves(editor);
      const { id, mesh } = await world.spawn('m', 'sleeper');
      await editor.clickRowButton(mesh, 'Send Task');
      await tasks.boxButton('Set the Check');
      await editor.answer('Which command must pass?', 'ture');
      await page.getByText('It is done once "ture" passes').waitFor();
      await tasks.boxButton('Write Several Lines');
      await editor.toast(/Write the task for/);
      await page.locator('.part.editor .view-lines').click();
      await page.keyboard.insertText('Mend the cart\nand its tests');
      const backups = ['-rq', 'and its tests', join(editor.profile, 'data')];
      await until(async () => (await world.exec('grep', backups)).status === 0, 'the editor to back the draft up');
      await Promise.all([page.waitForEvent('load'), editor.runCommand('Developer: Reload Window')]);
      await editor.editorText('and its tests');
      await page.locator(`[id="${STATUS}"]`).waitFor();
      await editor.openView('TX Squirrel');
      await page.locator('.editor-actions').getByRole('button', { name: 'Send Document as Task' }).click();
      await world.prompt('sleeper', /Mend the cart/);
      assert.deepEqual(
        (await world.client.call('tasks', {})).map(({ checkCommand }) => checkCommand),
        ['ture'],
      );

      await world.as(id, 'done');
      await tasks.row('Mend the cart', /its check could not run/);
      await tasks.click('Mend the cart', 'Retry Task');
      await editor.answer('Its check. Correct it', 'true');
      await tasks.row('Mend the cart', /^done, check passed/);
    });

    it('are one row with their rounds under it, and tick the walkthrough only once they are sent', async function () {
      const { world } = this;
      await Night.open(world, { builder: ['tx done --status review', 'true'], reviewer: ['tx done --status rejected'] });
      const routing = { builder: { review: { reviewer: '' } }, reviewer: { rejected: { builder: '' } } };
      world.write('meshes/mesh-configs/team.json', { agents: Object.keys(routing), routing });
      const editor = (this.editor = await openOn(world, { viewport }));
      const tasks = taskMoves(editor);
      const ticked = editor.page.locator('.getting-started-step .codicon.complete');
      await editor.widenSidebar(330);
      await editor.runCommand('Welcome: Open Walkthrough...');
      await editor.answer('Select a walkthrough', 'TX Squirrel');
      await editor.page.locator('.getting-started-step').first().waitFor();
      assert.equal(await ticked.count(), 0);
      await world.tx('spawn', 'team');
      await until(async () => (await ticked.count()) === 1, 'the step about agents to be ticked');
      await Promise.all(Object.keys(routing).map((name) => editor.row(name, /^ready/)));
      await editor.runCommand('TX: Send Task');
      await editor.answer('Which agent?', 'builder');
      await editor.page.locator('.quick-input-widget').getByText('What should it do?').first().waitFor();
      await editor.dismissPicker();
      assert.equal(await ticked.count(), 1);

      const id = await world.addTask('--to', 'builder', '--check', 'true', 'Build the cart');
      await until(async () => (await ticked.count()) === 2, 'the step about tasks to be ticked');
      await tasks.row('Build the cart', /^active, in round 2/);
      await tasks.row('Round 1: reviewer', /^sent back to builder/);
      await editor.shoot('task rounds');
      assert.match(
        await world.tx('task', 'list'),
        new RegExp(`${id} +│ active, in round 2[^]*└ ${id} +│ check passed, handed on`),
      );
    });
  });
});
