import { join } from 'node:path';
import { openEditor } from '../rig/editor.mjs';
import { until } from './until.mjs';
import { ROOT } from './world.mjs';

export const STATUS = 'tx-squirrel.tx-squirrel.status';

/** What tests do with a window, on top of the rig's own moves. */
export function drive(window) {
  const { page } = window;
  const input = page.locator('.quick-input-widget .quick-input-box input');
  const rowOf = (label) =>
    page
      .locator('.part.sidebar .monaco-list-row')
      .filter({ has: page.getByText(label, { exact: true }) })
      .first();
  return {
    ...window,
    rowOf,

    /** Waits for a row with this label whose description matches. */
    row: (label, description = /./) =>
      until(
        async () => (await window.treeRows()).find((row) => row.label === label && description.test(row.description)),
        async () => `the row ${label} to match ${description} in ${JSON.stringify(await window.treeRows())}`,
      ),

    toast: (pattern) =>
      until(
        async () => (await window.notifications()).find(({ message }) => pattern.test(message)),
        async () => `a toast like ${pattern} among ${JSON.stringify(await window.notifications())}`,
      ),

    /** Types into the quick input once it shows `prompt`, and accepts. */
    async answer(prompt, text) {
      await page.locator('.quick-input-widget').getByText(prompt).or(page.getByPlaceholder(prompt)).first().waitFor();
      await input.fill(text);
      await input.press('Enter');
    },

    async menu(label, item) {
      await rowOf(label).click({ button: 'right' });
      const entry = page.getByRole('menuitem', { name: item, exact: true });
      // A menu ignores a click that comes right after it opens, but not a key.
      await entry.hover();
      await page.keyboard.press('Enter');
      await entry.waitFor({ state: 'hidden' });
    },

    async widenSidebar(pixels) {
      const { x, width } = await page.locator('.part.sidebar').boundingBox();
      await page.mouse.move(x + width, 300);
      await page.mouse.down();
      await page.mouse.move(x + width + pixels, 300, { steps: 4 });
      await page.mouse.up();
    },

    activityBadge: () => page.locator('.activitybar .action-item:has(a[aria-label^="TX Squirrel"]) .badge-content').innerText(),
    confirm: (button) => page.locator('.monaco-dialog-box').getByRole('button', { name: button, exact: true }).click(),
    editorText: (text) => page.locator('.part.editor .view-lines').getByText(text).first().waitFor(),
    shoot: (name) => window.screenshot(join(ROOT, 'test/results', `${name}.png`), { animations: 'disabled' }),
  };
}

/** The packaged extension in a fresh profile, on the world's project, with our view showing. */
export async function openOn(world, { env, ...options } = {}) {
  const { TX_ROOT: _, ...shared } = world.env;
  const editor = drive(
    await openEditor({ vsix: join(ROOT, 'tx-squirrel.vsix'), folder: world.root, env: { ...shared, ...env }, ...options }),
  );
  if (!options.trust) await editor.openView('TX Squirrel');
  return editor;
}

/** Keeps a screenshot of a failed test, and closes its editor. */
export function closeEach() {
  afterEach(async function () {
    if (this.currentTest.state === 'failed')
      await this.editor?.shoot(`failed ${this.currentTest.title.slice(0, 40).replaceAll('/', '')}`).catch(() => {});
    await this.editor?.close();
    this.editor = undefined;
  });
}
