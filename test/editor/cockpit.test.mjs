import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { openWorkspace } from '../../src/storage/workspace.ts';
import { writeDay } from '../support/day.mjs';
import { closeEach, openOn } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const HOSTILE = '<img src=x onerror=alert(1)> $(bug) [x](command:workbench.action.closeWindow)';
const HOSTILE_MESH = '<b>$(bug)[x](command';

describe('the cockpit, in a window with two folders', function () {
  this.timeout(400_000);
  closeEach();
  World.each({ config: { state: { ...QUICK.state, auto_recovery: false } } });

  it("has a timeline, arranges and acts on many agents, shows an agent's text as text, and checks the set-up", async function () {
    const { world } = this;
    const other = join(world.stage.home, 'other');
    mkdirSync(join(other, '.tx'), { recursive: true });
    writeDay(openWorkspace(other, { ...world.env, TX_ROOT: other }), { agents: 200, until: Date.now() });
    const folder = world.write('../both.code-workspace', { folders: [{ path: world.root }, { path: other }] });
    const editor = (this.editor = await openOn(world, { folder, settings: { 'txSquirrel.notifications': 'off' } }));
    const { page, timeline } = editor;
    const labels = async () => (await editor.treeRows()).map(({ label }) => label).join(' ');
    const shows = (text) =>
      until(
        async () => (await labels()) === text,
        async () => `the rows ${text}, not ${await labels()}`,
      );
    await until(async () => (await world.owner())?.role === 'editor', 'the window to supervise');
    for (const [mesh, agents] of Object.entries({ a: ['one', 'two'], b: ['three', 'sleeper'] })) {
      world.write(`meshes/mesh-configs/${mesh}.json`, { type: 'persistent', agents });
      await world.tx('spawn', mesh);
    }
    await world.tx('spawn', 'core', 'far', { env: { TX_ROOT: other } });
    await editor.row('a', /^project · 2 agents/);
    await editor.row('core', /^other · 1 agent/);

    await world.task('sleeper', HOSTILE);
    await editor.row('sleeper', /^stopped early/);
    await editor.runCommand('TX: Sort by Attention');
    await shows('b sleeper three a one two core far');
    await editor.runCommand('TX: Filter by State');
    await editor.item('distracted').click();
    await page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await shows('b sleeper');
    await editor.menu('b', 'Nudge');
    await world.prompt('sleeper', /Reminder/);
    await editor.runCommand('TX: Clear Filter');
    await editor.runCommand('TX: Sort by Name');
    await shows('a one two b three sleeper core far');
    await editor.clickRow('one');
    await editor.clickRow('far', 'control-click');
    await editor.menu('far', 'Suspend');
    for (const name of ['one', 'far']) await editor.row(name, /^suspended/);
    await editor.menu('a', 'Resume');
    await editor.row('one', /^ready/);
    assert.deepEqual([await world.prompts('three'), await world.history('two')], [[], ['spawned', 'initializing', 'ready']]);

    // Its name, its task, its question and its screen.
    await world.stage.pane(HOSTILE_MESH, [join(world.bin, 'claude')]);
    await editor.row(HOSTILE_MESH);
    await world.as('a/one', 'msg', '--type', 'ask-human', HOSTILE);
    await world.run(['msg', '--to', 'nobody/here', 'Lost'], { env: { TX_AGENT: 'a/two' } });
    await until(
      async () =>
        /^<?\dm · <img src=x.*closeWindow\)\n<?\dm · Message \w+ to nobody/.test(
          (await editor.treeRows(1)).map(({ label }) => label).join('\n'),
        ),
      'both needs, the older first',
    );
    await editor.menu('sleeper', 'Peek');
    await editor.editorText('onerror=alert(1)');
    await editor.menu('sleeper', 'Show Messages');
    await editor.pick('<img src=x');
    await editor.editorText('type: task');

    await editor.runCommand('TX: Show Timeline');
    const details = timeline.locator('.details');
    const press = async (...keys) => {
      for (const key of keys) await timeline.locator('.lanes').press(key);
    };
    const moment = () => timeline.locator('.moment').textContent();
    await until(
      async () => /^Now: .*1 waiting for you, 1 distracted/.test(await moment()),
      async () => `the present states, not "${await moment()}"`,
    );
    await press('ArrowDown');
    await details.getByText(`${HOSTILE_MESH}/claude`).waitFor();
    await press('ArrowDown', 'ArrowDown', 'ArrowDown');
    await details.getByText('b/sleeper distracted: stopped without finishing its task').waitFor();
    await details.getByText(`Task ${HOSTILE}`).waitFor();
    await press('ArrowLeft', 'ArrowLeft');
    await details.getByText('nudge, which did not work').waitFor();
    await timeline.getByRole('button', { name: 'Show 5m' }).click();
    await editor.shoot('timeline-hostile');
    assert.equal(await timeline.locator('img, a').count(), 0);
    assert.equal(await page.locator('.part.sidebar img, .part.sidebar b, .codicon-bug, a[data-href*="closeWindow"]').count(), 0);

    // A day of 200 agents, dragged back, and then by the pointer.
    await press('End');
    await timeline.getByRole('button', { name: 'Show 24h' }).click();
    await timeline.getByText(/^(\d{3,}) of \d{4} nudges worked/).waitFor();
    await editor.shoot('timeline-day');
    await timeline.getByRole('button', { name: 'Show 1h' }).click();
    const { x, y, width, height } = await timeline.locator('canvas').boundingBox();
    await page.mouse.move(x + width * 0.4, y + height - 30);
    await page.mouse.down();
    await page.mouse.move(x + width * 0.8, y + height - 30, { steps: 10 });
    await page.mouse.up();
    const counted = (words) =>
      words.startsWith('At ') && words.match(/\d+(?= [a-z])(?! yesterday)/g)?.reduce((sum, count) => sum + Number(count), 0);
    await until(async () => counted(await timeline.locator('.moment').textContent()) === 200, 'the 200 agents as they were');
    await page.mouse.click(x + width * 0.6, y + 24 + 12.5 * 24);
    await details.getByText(/^team-1\/agent-\d .* to \d\d:\d\d:\d\d/).waitFor();
    await editor.shoot('timeline-hour');

    await editor.runCommand('TX: Check Setup');
    await editor.answer('Which workspace?', 'project');
    await editor.editorText('Everything that is needed is here');
    await editor.runCommand('Welcome: Open Walkthrough...');
    await editor.answer('Select a walkthrough', 'TX Squirrel');
    await page.getByText('Run a backlog overnight').click();
    await page.getByText('you read each diff beside its evidence').waitFor();
    await editor.shoot('walkthrough');
  });
});
