import { clickButtonOn } from '../rig/editor.mjs';
import { closeEach, openOn, STATUS } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

describe('what stays open in the editor', () => {
  closeEach();
  World.each({ config: { state: { ...QUICK.state, auto_recovery: false } } });

  it('cannot act on the next task', async function () {
    const { world } = this;
    const editor = (this.editor = await openOn(world, { settings: { 'txSquirrel.notifications': 'off' } }));
    await until(async () => (await world.owner())?.role === 'editor', 'the window to supervise');
    const agent = await world.spawn('m', 'sleeper', '--init', 'Write the notes');
    const moveOn = async (text) => {
      await world.as(agent.id, 'done', 'Finished');
      return world.agent('sleeper', { state: 'distracted', currentTask: await world.task('sleeper', text) });
    };
    await editor.row('sleeper', /^stopped early/);

    await editor.clickStatusBar(STATUS);
    await editor.item('Write the notes').waitFor();
    const second = await moveOn('Update the changelog');
    await clickButtonOn(editor.item('Write the notes'), 'Reset');
    await editor.toast(new RegExp(`Nothing was done.*has moved on.*${second.currentTask}`));
    await editor.shoot('moved on');
    await world.agent('sleeper', { log: second.log, pid: second.pid });

    await editor.menu('sleeper', 'Stop');
    await editor.page.locator('.monaco-dialog-box').waitFor();
    const third = await moveOn('Tag the release');
    await editor.confirm('Stop');
    await editor.toast(new RegExp(`Nothing was done.*has moved on.*${third.currentTask}`));
    await world.agent('sleeper', { currentTask: third.currentTask, pid: second.pid });
  });
});
