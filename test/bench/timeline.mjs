// `npm run bench:timeline`: how quickly the real editor opens and draws a day of 200 agents.
import { writeDay } from '../support/day.mjs';
import { openOn } from '../support/editor.mjs';
import { World } from '../support/world.mjs';

/** In the page: drags for 120 frames, and returns the time from each to the next. */
async function drag(canvas) {
  const point = (type, x) => canvas.dispatchEvent(new PointerEvent(type, { clientX: x, clientY: 200, pointerId: 1 }));
  const times = [];
  point('pointerdown', 300);
  for (let step = 0; step <= 120; step += 1) {
    point('pointermove', 310 + step * 4);
    times.push(await new Promise(requestAnimationFrame));
  }
  point('pointercancel', 0);
  return times.slice(1).map((time, index) => time - times[index]);
}

const world = await World.open();
const entries = writeDay(world.workspace, { agents: 200, until: Date.now() });
const editor = await openOn(world);
try {
  const { timeline, page } = editor;
  await page.locator('.welcome-view-content').getByText('No agents yet').waitFor();
  await editor.runCommand('TX: Show Timeline');
  const openedAt = performance.now();
  const since = () => Math.round(performance.now() - openedAt);
  await timeline
    .getByText(/\dm \d+s|\dh \d+m|\dd \d+h/)
    .first()
    .waitFor();
  const shownMs = since();
  await timeline.getByText(/^Now/).waitFor();
  console.log(`${entries} entries: the latest show after ${shownMs} ms, and all after ${since()} ms`);
  for (const zoom of ['15m', '6h', '24h']) {
    await timeline.getByRole('button', { name: `Show ${zoom}` }).click();
    const gaps = (await timeline.locator('canvas').evaluate(drag)).sort((a, b) => a - b);
    console.log(
      `${zoom}: a frame every ${Math.round(gaps[60])} ms at the median, ${Math.round(gaps[114])} ms at the 95th percentile`,
    );
  }
} finally {
  await editor.close();
  await world.close();
}
