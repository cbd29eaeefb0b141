import assert from 'node:assert/strict';
import { clickAtOnce, clickButtonOn } from '../rig/editor.mjs';
import { closeEach, openOn, STATUS, taskMoves } from '../support/editor.mjs';
import { CHECK, Night, waitFor, WORK } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';
import { openRunForm } from '../support/review.mjs';

describe('a run in the editor', () => {
  World.each({ config: STEADY });
  closeEach();

  it('is started from a list, shows its progress, is stopped and resumed, and has a report that keeps up', async function () {
    const { world } = this;
    const night = await Night.open(world, {
      cart: ['echo bad > cart.txt; tx done', WORK],
      search: [`${waitFor('search')}; ${WORK}`],
    });
    world.write(
      'backlog.md',
      '- [ ] Add the cart (id: cart)\n- [ ] Add a search box (id: search)\n- [ ] Add the checkout (after: search)\n',
    );
    // The editor takes its PATH from a login shell.
    world.write('../.bash_profile', `PATH='${world.env.PATH}'\n`);
    const editor = (this.editor = await openOn(world, { viewport: { width: 1400, height: 850 } }));
    const { page } = editor;
    await editor.widenSidebar(150);
    await editor.runCommand('Go to File...');
    await editor.answer('Search files by name', 'backlog.md');
    await editor.editorText('Add the cart');
    const form = await openRunForm(editor);
    await form.field('Check').fill(CHECK);
    await form.field('Branch').fill('night');
    await form.says('3 tasks, 2 at a time, into night');
    assert.match(await form.plan(), /any command in the sandbox/);
    await form.start();

    const status = page.locator(`[id="${STATUS}"]`);
    await status.getByText('night: 1 of 3 done').waitFor();
    const tasks = taskMoves(editor);
    await tasks.click('night', 'Pause Run');
    await status.getByText('paused').waitFor();
    await editor.shoot('run progress');
    await tasks.click('night', 'Stop Run');
    await editor.confirm('Stop Run');
    await editor.toast(/The run into night was stopped: 1 done/);
    await clickAtOnce(page.getByRole('button', { name: 'Open Report' }));
    await editor.editorText('was stopped');
    night.release('search');
    // With no agent left, the Tasks view is no longer the third.
    await clickButtonOn(editor.rowOf('night: 1 of 3 done'), 'Resume Run');
    await editor.editorText('has finished: 3 done');

    const commit = (await night.tasks()).cart.run.merged.slice(0, 12);
    const link = page.locator('.part.editor .view-line').filter({ hasText: commit }).first().locator('.detected-link').first();
    await link.waitFor();
    await editor.shoot('run report');
    // The editor redraws a link when it is pointed at with the key held, and is clicked only after that.
    await page.keyboard.down('Control');
    await link.hover();
    await page.locator('.detected-link-active').first().waitFor();
    await page.mouse.down();
    await page.mouse.up();
    await page.keyboard.up('Control');
    await page.locator('.tab.active').getByText('Changes: Add the cart').waitFor();
    await page.locator('.part.editor').getByText('cart.txt').first().waitFor();

    await editor.runCommand('TX: Show Timeline');
    await until(async () => /task done/.test(await editor.timeline.locator('body').innerText()), 'the timeline');
    await editor.shoot('run timeline');
  });
});
