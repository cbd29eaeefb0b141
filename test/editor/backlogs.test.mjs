import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { clickAtOnce } from '../rig/editor.mjs';
import { closeEach, openOn } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const ADDED = '# Shop\n\n- [ ] Add the cart (id: cart)\n- [ ] Add the checkout (after: cart)\n- [ ] Add a logo (id: logo)\n';
const EDITED = `${ADDED}- [ ] Add a search box\n- [ ] Highlight the matches (after: the filter)\n`;

describe('a backlog file in the editor', () => {
  World.each({ config: STEADY });
  closeEach();

  it('shows each status and each problem, and adds an item from its line', async function () {
    const { world } = this;
    const editor = (this.editor = await openOn(world, {
      viewport: { width: 1400, height: 700 },
      settings: { 'files.autoSave': 'off' },
    }));
    const { page } = editor;
    world.write('TODO.md', ADDED);
    await world.tx('task', 'add', '--file', 'TODO.md');
    world.write('TODO.md', EDITED);
    await editor.runCommand('Go to File...');
    await editor.answer('Search files by name', 'TODO.md');

    /** The editor draws a decoration's text with a style, so it is not among the line's own. */
    const statusOf = (title) =>
      page
        .locator('.part.editor .view-line')
        .filter({ hasText: title })
        .evaluate((line) => [...line.querySelectorAll('span')].map((span) => getComputedStyle(span, '::after').content).join());
    const shows = (title, words) => until(async () => (await statusOf(title)).includes(`"${words}"`), `${words} beside ${title}`);
    await shows('Add the checkout', 'queued, after line 3');
    await world.tx('task', 'cancel', 'logo');
    await shows('Add a logo', 'cancelled');

    // When another extension brings links of its own, the editor shows ours as dead text until it has asked for them again.
    // It gives that up when it loses the focus, so the focus stays here until the click.
    const links = page.locator('.codelens-decoration a').filter({ hasText: 'Add as a Task' });
    await links.nth(1).waitFor();
    // The link that is clicked was made before this moved its line.
    await page.keyboard.press('Enter');
    await clickAtOnce(links.first());
    await shows('Add a search box', 'queued');
    await editor.runCommand('Problems: Focus on Problems View');
    await page.locator('.markers-panel').getByText('"after: the filter" names no other task').waitFor();
    await editor.shoot('backlog file');
    const headlines = JSON.parse(await world.tx('task', 'list', '--json')).map(({ headline }) => headline);
    assert.deepEqual(headlines, ['Add the cart', 'Add the checkout', 'Add a logo', 'Add a search box']);
    assert.equal(readFileSync(join(world.root, 'TODO.md'), 'utf8'), EDITED);
  });
});
