import { join } from 'node:path';
import { clickAtOnce, clickButtonOn, openEditor, pickRowIfAsked } from '../rig/editor.mjs';
import { until } from './until.mjs';
import { ROOT } from './world.mjs';

export const STATUS = 'tx-squirrel.tx-squirrel.status';

/** A row of Needs You begins with how long it has waited. */
const WAIT = /(?:<1m|\d+[mhd]) · /;

const TOOLTIP_LIMIT_MS = 5000;

/** What tests do with a window, on top of the rig's own moves. */
export function drive(window) {
  const { page } = window;
  const input = page.locator('.quick-input-widget .quick-input-box input');
  const webview = page.frameLocator('iframe.webview').frameLocator('#active-frame');
  const answerPage = page.frameLocator('iframe.webview >> nth=-1').frameLocator('#active-frame');
  const rowOf = (label) =>
    page
      .locator('.part.sidebar .monaco-list-row')
      .filter({ has: page.getByText(new RegExp(`^(${WAIT.source})?${label.replace(/[^\w ]/g, '\\$&')}$`)) })
      .first();
  return {
    ...window,
    rowOf,
    clickRow: (label, kind) => clickAtOnce(rowOf(label), kind),

    /** Waits for a row with this label whose description matches. */
    row: (label, description = /./) =>
      until(
        async () => (await window.treeRows()).find((row) => row.label === label && description.test(row.description)),
        async () => `the row ${label} to match ${description} in ${JSON.stringify(await window.treeRows())}`,
      ),

    /** Waits for the Needs You view to list exactly these, in order. */
    needs: (...labels) =>
      until(
        async () => (await window.treeRows(1)).map(({ label }) => label.replace(WAIT, '')).join('\n') === labels.join('\n'),
        async () => `the needs ${labels.join()} in ${JSON.stringify(await window.treeRows(1))}`,
      ),

    /** The quick pick's row with this text. */
    item: (text) => page.locator('.quick-input-list .monaco-list-row').filter({ hasText: text }).first(),
    pick: (text) => clickAtOnce(page.locator('.quick-input-list .monaco-list-row').filter({ hasText: text })),

    timeline: webview,

    /** The page on which a prompt or a question is answered, and its choice with this text. */
    answerPage,
    choice: (text) => answerPage.locator('.choice').filter({ hasText: text }).first(),

    /** Switches to a colour theme. `kind` is the workbench's class for that theme. */
    async useTheme(name, kind) {
      await window.runCommand('Preferences: Color Theme');
      await page.getByPlaceholder('Select Color Theme').fill(name);
      await page.locator(`.monaco-workbench.${kind}`).waitFor();
      await input.press('Enter');
      await input.waitFor({ state: 'hidden' });
    },

    toast: (pattern) =>
      until(
        async () => (await window.notifications()).find(({ message }) => pattern.test(message)),
        async () => `a toast like ${pattern} among ${JSON.stringify(await window.notifications())}`,
      ),

    /** Types into the quick input once it shows `prompt`, and accepts. */
    async answer(prompt, text) {
      await page.locator('.quick-input-widget').getByText(prompt).or(page.getByPlaceholder(prompt)).first().waitFor();
      await input.fill(text);
      // In a picker Enter takes the focused row, so that must be the one that was typed. An input box has no list.
      const list = page.locator('.quick-input-list');
      if (await list.isVisible()) await list.locator('.monaco-list-row.focused').filter({ hasText: text }).waitFor();
      await input.press('Enter');
    },

    /** Writes an answer on the page that shows a question, and sends it. */
    async reply(text) {
      await answerPage.getByPlaceholder('Type your answer').fill(text);
      await answerPage.getByPlaceholder('Type your answer').press('Enter');
    },

    /** Closes the picker. The key goes to its input, whatever has the focus. */
    async dismissPicker() {
      await input.press('Escape');
      await input.waitFor({ state: 'hidden' });
    },

    async menu(label, item) {
      // A tree notes in a timer that the menu has taken its focus. If its rows change before that, it takes the focus back,
      // and the menu closes in a second timer. A menu that is open after both will stay.
      await until(async () => {
        await rowOf(label).click({ button: 'right' });
        await page.evaluate(() => new Promise((resolve) => setTimeout(() => setTimeout(resolve))));
        return page.getByRole('menu').first().isVisible();
      }, `the menu of ${label}`);
      const entry = page.getByRole('menuitem', { name: item, exact: true });
      // A menu ignores a click that comes right after it opens, but not a key.
      await entry.hover();
      await pickRowIfAsked(rowOf(label), item);
      await page.keyboard.press('Enter');
      await entry.waitFor({ state: 'hidden' });
    },

    /** Waits for a row's tooltip to have this text. The editor closes a tooltip when its row is redrawn. */
    tooltip: (label, text) =>
      until(async () => {
        await page.mouse.move(0, 0);
        await rowOf(label).hover();
        return page
          .locator('.monaco-hover')
          .getByText(text)
          .waitFor({ timeout: TOOLTIP_LIMIT_MS })
          .then(
            () => true,
            () => false,
          );
      }, `${text} in the tooltip of ${label}`),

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
    /** The lines that show, in their order on the screen. */
    documentText: () =>
      page.locator('.part.editor .view-line').evaluateAll((lines) =>
        lines
          .sort((a, b) => a.offsetTop - b.offsetTop)
          .map(({ textContent }) => textContent.replaceAll('\u00a0', ' '))
          .join('\n'),
      ),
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
    if (this.currentTest.state === 'failed') {
      await this.editor?.shoot(`failed ${this.currentTest.title.slice(0, 40).replaceAll('/', '')}`).catch(() => {});
      // Toasts have gone by the time that a wait times out.
      await this.editor?.clickStatusBar('status.notifications').catch(() => {});
      this.currentTest.err.stack += `\n${await this.editor?.page.locator('.notification-list-item-message').allTextContents()}`;
    }
    await this.editor?.close();
    this.editor = undefined;
  });
}

const TASKS_VIEW = 2;

/** What tests do with the Tasks view. */
export function taskMoves(editor) {
  const { page } = editor;
  const rowOf = (label) =>
    page.locator('.part.sidebar .pane').nth(TASKS_VIEW).locator('.monaco-list-row').filter({ hasText: label }).first();
  return {
    rowOf,
    row: (label, description) =>
      until(
        async () => (await editor.treeRows(TASKS_VIEW)).some((row) => row.label === label && description.test(row.description)),
        async () => `the task ${label} to match ${description} in ${JSON.stringify(await editor.treeRows(TASKS_VIEW))}`,
      ),
    click: (label, button) => clickButtonOn(rowOf(label), button),
    boxButton: (name) => page.locator('.quick-input-titlebar').getByRole('button', { name }).click(),
  };
}
