// `npm run media`: records the README's GIF from the real editor on the demo, and takes the pictures by which its looks are judged.
// `npm run media -- review` takes only the README's picture of the review, and `npm run media -- codex` instead films a real Codex through one turn.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import gifenc from 'gifenc';
import { PNG } from 'pngjs';
import codex from './rig/clis/codex.mjs';
import { openOn } from './support/editor.mjs';
import { reviewMoves } from './support/review.mjs';
import { until } from './support/until.mjs';
import { ROOT, World } from './support/world.mjs';

const FRAME_MS = 1000;
const SPEED = 3;

/** One palette for all frames. A pixel that has not changed is transparent, which is what keeps the file small. */
function gifOf(frames) {
  const { width, height } = frames[0];
  const samples = new Uint8Array(Buffer.concat(frames.filter((_, index) => index % 3 === 0).map(({ data }) => data)));
  const palette = gifenc.quantize(samples, 255);
  const gif = gifenc.GIFEncoder();
  let shown;
  for (const [number, { data }] of frames.entries()) {
    const pixels = gifenc.applyPalette(new Uint8Array(data), palette);
    const changes = pixels.map((colour, index) => (colour === shown?.[index] ? palette.length : colour));
    const delay = number === frames.length - 1 ? 2000 : FRAME_MS / SPEED;
    gif.writeFrame(changes, width, height, {
      palette: number === 0 ? [...palette, [0, 0, 0]] : undefined,
      delay,
      transparent: number > 0,
      transparentIndex: palette.length,
      dispose: 1,
    });
    shown = pixels;
  }
  gif.finish();
  return gif.bytes();
}

/** Three agents that were started by hand are told apart. One is then answered and one nudged. */
async function record(editor) {
  const { page, timeline } = editor;
  const frames = [];
  const film = async (seconds) => {
    for (let second = 0; second < seconds; second += 1) {
      const [picture] = await Promise.all([page.screenshot(), page.waitForTimeout(FRAME_MS)]);
      frames.push(PNG.sync.read(picture));
    }
  };
  await editor.runCommand('TX: Show Timeline');
  await timeline.getByRole('button', { name: 'Show 1m' }).click();
  await editor.runCommand('TX: Start Demo');
  await editor.row('claude-2', /^stopped early/);
  await editor.timeline.getByText(/^Now.* distracted/).waitFor();
  // A pointer that jumps into the timeline's frame leaves the edge of the sidebar lit.
  await page.mouse.move(200, 290);
  await page.mouse.move(200, 18);
  await page.waitForTimeout(FRAME_MS);
  await film(9);
  await editor.clickRowButton('codex', 'Reply');
  await editor.answerPage.getByPlaceholder('Type your answer').fill('Keep it for one release');
  await film(5);
  await editor.reply('Keep it for one release');
  await editor.rowOf('claude-2').hover();
  await film(2);
  await editor.clickRowButton('claude-2', 'Nudge');
  await page.mouse.move(200, 18);
  await film(8);
  writeFileSync(join(ROOT, 'media/demo.gif'), gifOf(frames));
  writeFileSync(join(ROOT, 'test/results/demo-first-frame.png'), PNG.sync.write(frames[0]));
}

async function look(editor, agents) {
  await editor.timeline.getByText(/^Now.* distracted/).waitFor();
  for (const [kind, theme] of Object.entries({
    vs: 'Light Modern',
    'hc-black': 'Dark High Contrast',
    'vs-dark': 'Dark Modern',
  })) {
    await editor.useTheme(theme, kind);
    await editor.timeline.locator(`body[data-vscode-theme-name="${theme}"]`).waitFor();
    await editor.shoot(`look-${agents}-${kind}`);
  }
}

async function crowd(editor) {
  await editor.runCommand('TX: Start Demo');
  await editor.runCommand('TX: Show Timeline');
  await editor.widenSidebar(-100);
  await editor.timeline.getByText(/^Now.* 16 waiting for you/).waitFor({ timeout: 120_000 });
  await editor.runCommand('TX: Sort by Attention');
  await editor.timeline.getByRole('button', { name: 'Show 1m' }).click();
}

async function photographReview() {
  const world = await World.open();
  const settings = { 'txSquirrel.notifications': 'off', 'comments.openView': 'never', 'diffEditor.renderSideBySide': false };
  const editor = await openOn(world, { viewport: { width: 1000, height: 700 }, settings });
  const review = reviewMoves(editor);
  try {
    await editor.runCommand('TX: Start Demo of a Night');
    await until(
      async () => (await editor.treeRows()).some(({ description }) => description.startsWith('7 to review')),
      'the morning',
      300_000,
    );
    await editor.widenSidebar(70);
    await review.open('Add the about page');
    await review.shows(/^Add the about page/);
    await review.click('Accept');
    await review.shows(/reviewed/);
    await review.open('Add the cart page');
    await review.comment('Total', 'Show the currency too.');
    await review.shows(/1 comment/);
    await editor.page.getByText('marked as reviewed').waitFor({ state: 'hidden' });
    await editor.page.mouse.move(500, 18);
    await editor.screenshot(join(ROOT, 'media/review.png'), { animations: 'disabled' });
  } finally {
    await editor.runCommand('TX: Stop Demo');
    await editor.close();
    await world.close();
  }
}

/** Its own terminal beside its row, so that the two can be compared by eye. */
async function filmCodex() {
  const world = await World.open({ real: [codex] });
  const editor = await openOn(world, {
    viewport: { width: 1100, height: 560 },
    settings: { 'terminal.integrated.defaultLocation': 'editor' },
  });
  try {
    const pane = await world.stage.agent(codex, 'web');
    await editor.row('codex', /^ready/);
    await editor.clickRowButton('codex', 'Open Terminal');
    world.stage.model.plan('Run the tests', [{ run: 'sleep 6' }, { think: 6, say: 'They pass.' }]);
    const frames = [];
    for (let second = 0; second < 30; second += 1) {
      if (second === 4) await pane.submit('Run the tests');
      const [picture] = await Promise.all([editor.page.screenshot(), editor.page.waitForTimeout(FRAME_MS)]);
      frames.push(PNG.sync.read(picture));
      if (second === 8) await editor.shoot('codex');
    }
    writeFileSync(join(ROOT, 'test/results/codex.gif'), gifOf(frames));
  } finally {
    await editor.close();
    await world.close();
  }
}

if (process.argv[2] === 'codex') await filmCodex();
if (!process.argv[2] || process.argv[2] === 'review') await photographReview();

for (const [agents, viewport, play] of [
  [6, { width: 1100, height: 640 }, record],
  [50, { width: 1280, height: 800 }, crowd],
]) {
  if (process.argv[2] && process.argv[2] !== String(agents)) continue;
  const world = await World.open();
  const editor = await openOn(world, {
    viewport,
    settings: { 'txSquirrel.notifications': 'off', 'txSquirrel.demoAgents': agents },
  });
  try {
    await play(editor);
    await look(editor, agents);
  } finally {
    await editor.runCommand('TX: Stop Demo');
    await editor.close();
    await world.close();
  }
}
