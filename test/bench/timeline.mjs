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

/** The page's own clock says when it first had lanes to show, as a test that polls for them would add its own delay. */
const firstPaintAt = () => performance.timeOrigin + performance.getEntriesByName('first-paint-of-lanes')[0].startTime;

const world = await World.open();
const entries = writeDay(world.workspace, { agents: 200, until: Date.now() });
const editor = await openOn(world);
try {
  const { timeline, page } = editor;
  await page.locator('.welcome-view-content').getByText('No agents yet').waitFor();
  console.log(`${entries} entries. The first opening also starts the editor's own machinery for webviews.`);
  for (const opening of [1, 2, 3]) {
    if (opening > 1) await editor.runCommand('View: Close All Editors');
    await editor.runCommand('TX: Show Timeline');
    const openedAt = Date.now();
    await timeline.getByText(/^Now/).waitFor();
    const wholeMs = Date.now() - openedAt;
    const [begunAt, paintedAt] = [
      await timeline.locator('canvas').evaluate(() => performance.timeOrigin),
      await timeline.locator('canvas').evaluate(firstPaintAt),
    ];
    const [begun, painted] = [begunAt, paintedAt].map((at) => Math.round(at - openedAt));
    console.log(
      `Opening ${opening}: the editor begins our page after ${begun} ms, lanes show after ${painted} ms, and all after ${wholeMs} ms`,
    );
  }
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
