// What tests do with the review, and with the form that starts a run.
import { until } from './until.mjs';

/** A window or a page takes long to load on a busy machine. */
const LOADING_MS = 180_000;

/** Returns the page that has this selector in it, as several can be open at once. */
function pageWith(window, selector) {
  return until(
    async () => {
      for (const frame of window.page.frames())
        if (
          await frame
            .locator(selector)
            .count()
            .catch(() => 0)
        )
          return frame;
      return undefined;
    },
    `a page with ${selector}`,
    LOADING_MS,
  );
}

export async function openRunForm(editor) {
  await editor.runCommand('TX: Run Backlog');
  const frame = await pageWith(editor, '#branch');
  const button = (name) => frame.getByRole('button', { name, exact: true });
  return {
    frame,
    button,
    field: (label) => frame.getByLabel(label, { exact: true }),
    says: (text) => frame.getByRole('status').getByText(text).waitFor(),
    plan: () => frame.getByRole('region', { name: 'Plan' }).innerText(),
    /** The form closes itself once the run has started. */
    async start() {
      await button('Start').click();
      await editor.page.locator('.tab').filter({ hasText: 'Run Backlog' }).waitFor({ state: 'detached' });
    },
  };
}

export function reviewMoves(window) {
  const { page } = window;
  const evidence = () => pageWith(window, 'body[data-page=evidence]');
  const evidenceText = async () => (await evidence()).locator('body').innerText();
  const diffLine = (text) => page.locator('.part.editor .editor.modified .view-line').filter({ hasText: text }).first();
  return {
    diffLine,

    /** A window that has just been loaded goes back to the Explorer until the extension says that there is a review. */
    show: () =>
      until(
        async () => {
          await window.openView('TX Review');
          return (await window.treeRows()).some(({ description }) => /landed|to land/.test(description));
        },
        'the review',
        LOADING_MS,
      ),

    pageWith: (selector) => pageWith(window, selector),
    thread: (text) => page.locator('.part.editor .review-widget .comment-body').filter({ hasText: text }).first(),
    tab: (text) => page.locator('.tab.active').filter({ hasText: text }).waitFor(),

    /** A diff that the editor has brought back is closed first, or a test could take it for the one that is about to replace it. */
    async open(headline) {
      const tabs = page.locator('.tab').filter({ hasText: 'Changes: ' });
      if ((await tabs.count()) > 0) await tabs.click({ button: 'middle' });
      await tabs.waitFor({ state: 'detached' });
      await window.clickRow(headline);
      await this.tab(`Changes: ${headline}`);
    },

    /** Waits for the evidence beside the diff to match. */
    shows: (pattern) =>
      until(
        async () => pattern.test(await evidenceText()),
        async () => `the evidence to match ${pattern}: ${await evidenceText()}`,
      ),

    /** The page is drawn anew when its task changes, so the click goes to the button in one step. */
    click: async (name) => (await evidence()).getByRole('button', { name, exact: true }).dispatchEvent('click'),

    async comment(line, text) {
      // The editor asks us which lines take comments some time after it has drawn them, and offers its button under the pointer.
      const add = page.locator('.part.editor .editor.modified .comment-range-glyph.line-hover');
      const box = page.locator('.part.editor .review-widget .comment-form-container.expand').filter({ visible: true });
      // A box that is opened while the diff is still being laid out stays out of view, and is then opened again.
      const isInBox = () =>
        box
          .locator('.view-lines')
          .click({ timeout: 5000 })
          .then(
            () => true,
            () => false,
          );
      await until(async () => {
        if ((await box.count()) > 0 && (await isInBox())) return true;
        const { x = 0, y = 0, height = 0 } = (await diffLine(line).boundingBox()) ?? {};
        // It draws the button only as the pointer comes from another line.
        await page.mouse.move(x + 10, y - height / 2);
        await page.mouse.move(x + 10, y + height / 2);
        const places = await add.evaluateAll((buttons) => buttons.map((button) => button.getBoundingClientRect().toJSON()));
        const place = places.find((each) => Math.abs(each.y - y) < height / 2);
        if (!place) return false;
        // The button is drawn on a bar, which takes the click even if the button has just gone.
        await page.mouse.click(place.x + place.width / 2, y + height / 2);
        return isInBox();
      }, `the box for a comment on ${line}`);
      await page.keyboard.insertText(text);
      await box.locator('.monaco-button:not(.disabled)').filter({ hasText: 'Add Comment' }).click();
      await this.thread(text).waitFor();
    },
  };
}
