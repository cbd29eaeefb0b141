import assert from 'node:assert/strict';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { clickButtonOn } from '../rig/editor.mjs';
import { which } from '../setup.mjs';
import { closeEach, drive, openOn, STATUS } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const MANUAL = { state: { ...QUICK.state, auto_recovery: false } };
const welcome = (editor, text) => editor.page.locator('.welcome-view-content').getByText(text).waitFor();

describe('the editor, with stand-in agents', () => {
  closeEach();
  World.each({ config: MANUAL });

  it('sends one nudge from two windows, takes over, and leaves a background owner behind', async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...QUICK.state, max_distraction_count: 1 } });
    await world.spawn('m', 'sleeper');
    const first = (this.editor = await openOn(world));
    await first.row('sleeper');
    const owner = await world.owner();
    const second = drive(await first.newWindow());
    await second.openView('TX Squirrel');
    await second.row('sleeper');

    await world.task('sleeper', 'Write the notes');
    for (const window of [first, second]) await window.row('sleeper', /^keeps stopping/);
    assert.deepEqual([owner.role, await world.owner(), (await world.prompts('sleeper')).length], ['editor', owner, 2]);
    assert.deepEqual((await second.toast(/sleeper needs you/)).buttons, ['Nudge', 'Reset', 'Open']);
    assert.match(await second.page.locator(`[id="${STATUS}"]`).getAttribute('class'), /error-kind/);

    await first.page.goto('about:blank');
    await until(
      async () => ((next) => next?.role === 'editor' && next.pid !== owner.pid)(await world.owner()),
      'the second window to take over',
    );
    await second.clickStatusBar(STATUS);
    await second.item('sleeper').hover();
    await second.shoot('attention');
    await clickButtonOn(second.item('sleeper'), 'Nudge');
    await until(async () => (await world.prompts('sleeper')).length >= 3, 'the nudge from the status bar');

    await second.page.goto('about:blank');
    await until(async () => (await world.owner())?.role === 'background', 'a background owner');
  });

  it('has every command on the row, and asks the palette for its target', async function () {
    const { world } = this;
    const editor = (this.editor = await openOn(world));
    await welcome(editor, 'No agents yet');
    await editor.shoot('welcome');
    const { id } = await world.spawn('m', 'sleeper');

    for (const [command, outcome] of Object.entries({ 'Mark Done': /is done/, 'Cancel Task': /is cancelled/ })) {
      await editor.menu('sleeper', 'Send Task');
      await editor.answer('What should it do?', `Test ${command}`);
      await editor.row('sleeper', /^stopped early/);
      await editor.menu('sleeper', command);
      await until(async () => outcome.test(await editor.statusBarText()), `${command} to be reported`);
      await editor.row('sleeper', /^ready/);
    }
    await editor.menu('sleeper', 'Suspend');
    await editor.row('sleeper', /^suspended/);
    await world.tx('msg', '--to', 'sleeper', 'Later');
    await editor.row('sleeper', /1 queued, held: the agent is suspended/);
    await editor.menu('sleeper', 'Resume');
    await editor.row('sleeper', /^finished: Noted/);
    await editor.menu('sleeper', 'Explain State');
    await editor.editorText('source: the process table');
    await editor.menu('sleeper', 'Show Log');
    await editor.editorText('initializing -> ready');
    await editor.menu('sleeper', 'Open Config');
    await editor.editorText('auto_recovery');

    await editor.runCommand('Terminal: Create New Terminal');
    await until(async () => /[$#] *$/m.test(await editor.terminalText()), 'a shell');
    await editor.page.keyboard.type('tx state --json | grep -c sessionName.*sleeper\n');
    await until(
      async () => /^1$/m.test(await editor.terminalText()),
      async () => `tx on the PATH: ${await editor.terminalText()}`,
    );

    await editor.runCommand('TX: Stop');
    await editor.page.getByPlaceholder('Which agent?').waitFor();
    assert.equal((await world.agent(id)).state, 'ready');
    await editor.answer('Which agent?', 'sleeper');
    await editor.confirm('Stop');
    await editor.row('sleeper', /^killed/);
  });

  it("merges notifications, keeps an agent's text as text, and handles questions and dead letters in place", async function () {
    const { world } = this;
    const hostile = '<b>bold</b> $(bug) [click](command:workbench.action.closeWindow)';
    const editor = (this.editor = await openOn(world));
    await welcome(editor, 'No agents yet');
    const agents = await Promise.all(
      ['a', 'b', 'c'].map(async (mesh) => world.agent(/^\S+(?=:)/.exec(await world.tx('spawn', mesh, 'sleeper'))[0])),
    );
    const clear = () => editor.runCommand('Notifications: Clear All Notifications');

    // They all cross the threshold in the look that lowers it.
    world.write('.tx/config.json', { state: { ...MANUAL.state, distraction_threshold: 600_000 } });
    await world.looks(1);
    for (const { id } of agents) await world.message(await world.task(id, 'Work'), { delivery: 'delivered' });
    world.write('.tx/config.json', { state: { ...MANUAL.state, distraction_threshold: 0 } });
    await editor.toast(/^3 agents are distracted: /);
    assert.equal((await editor.notifications()).length, 1);
    for (const { id } of agents) await world.tx('cancel', id);
    await clear();

    await world.task(agents[0].id, hostile);
    await editor.row('sleeper', /^stopped early · <b>bold<\/b> \$\(bug\) \[click\]\(command/);
    await editor.toast(/<b>bold<\/b> \$\(bug\) \[click\]/);
    await editor.tooltip('sleeper', /<b>bold<\/b>\s\$\(bug\)\s\[click\]/);
    await editor.shoot('hostile');
    await editor.clickStatusBar(STATUS);
    await editor.page.locator('.quick-input-list').getByText('<b>bold</b>').waitFor();
    assert.equal(await editor.page.locator('.codicon-bug, a[href*="closeWindow"], a[data-href*="closeWindow"]').count(), 0);
    await editor.dismissPicker();
    await world.tx('cancel', agents[0].id);
    await clear();

    await world.as(agents[1].id, 'msg', '--type', 'ask-human', 'Which database?\nSQLite\nPostgres\nMySQL\nOr neither.');
    await editor.row('Which database?', /asks you/);
    await editor.clickNotificationButton('Answer', 'Which database?');
    await editor.answerPage.getByText('Or neither.').waitFor();
    await editor.reply('SQLite');
    await world.prompt(agents[1].id, /Answer from the user: SQLite/);

    await world.run(['msg', '--to', 'later/quick', 'Too early'], { env: { TX_AGENT: agents[2].id } });
    await editor.row('Too early', /^not delivered: No agent or mesh/);
    await editor.shoot('dead-letter');
    await editor.clickRowButton('Too early', 'Retry Message');
    await editor.toast(/still cannot be delivered: no agent "later\/quick" is running/);
    await world.spawn('later', 'quick');
    await world.prompt('quick', /Too early/);
  });

  it('creates a mesh whose files are checked, and runs the demo; with notifications off it stays quiet', async function () {
    const { world } = this;
    const editor = (this.editor = await openOn(world, { settings: { 'txSquirrel.notifications': 'off' } }));
    await welcome(editor, 'No agents yet');
    await editor.runCommand('TX: Start Demo');
    await editor.row('demo', /simulated/);
    for (const [name, words] of Object.entries({ claude: /^finished/, codex: /^asks/, 'claude-2': /^stopped early/ }))
      await editor.row(name, words);
    await editor.row('deployer', /waiting for permission/);
    await editor.row('writer', /^stopped early/);
    await editor.shoot('demo');
    await editor.row('writer', /^ready/);
    assert.deepEqual(await editor.notifications(), []);
    await editor.runCommand('TX: Stop Demo');
    await welcome(editor, 'No agents yet');

    await editor.runCommand('TX: Create Mesh');
    await editor.answer('A name for a mesh', 'duo');
    await editor.editorText('completion_agent');
    await editor.page.keyboard.press('End');
    await editor.page.keyboard.insertText(' /* a comment */ "type": "forever",');
    await editor.runCommand('TX: Open Config');
    await editor.editorText('auto_recovery');
    world.write('.tx/config.json', '{\n  "state": { "nudge_delay": "soon", "" },\n}');
    await editor.editorText('soon');
    await editor.page.locator('.part.editor .view-lines').getByText('""').click();
    await editor.page.keyboard.press('Control+Space');
    await editor.page.locator('.suggest-widget').getByText('stall_threshold').waitFor();
    await editor.page.keyboard.press('Escape');
    await editor.runCommand('Problems: Focus on Problems View');
    for (const text of ['Expected "integer"', '"persistent", "ephemeral"'])
      await editor.page.locator('.markers-panel').getByText(text).waitFor();
    assert.equal(
      await editor.page
        .locator('.markers-panel')
        .getByText(/Comments|Trailing/)
        .count(),
      0,
    );
  });

  it('only looks on while untrusted, and then says that tmux is missing', async function () {
    const { world } = this;
    for (const name of ['sh', 'bash', 'dirname', 'readlink', 'realpath', 'env']) symlinkSync(which(name), join(world.bin, name));
    world.write('../.bash_profile', `PATH='${world.bin}'\n`);
    const settings = { 'security.workspace.trust.startupPrompt': 'never' };
    const editor = (this.editor = await openOn(world, { trust: true, settings, env: { PATH: world.bin } }));
    await editor.openView('TX Squirrel');
    await welcome(editor, 'is not trusted');
    await editor.runCommand('TX: Show Log');
    await editor.editorText('Nothing has been logged');
    assert.deepEqual([await world.owner(), existsSync(world.workspace.private)], [undefined, false]);

    await editor.page.getByRole('button', { name: 'Manage Workspace Trust' }).click();
    await editor.page
      .locator('.workspace-trust-editor')
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await welcome(editor, 'needs tmux 3.2 or later');
    assert.equal((await world.owner()).role, 'editor');
  });
});
