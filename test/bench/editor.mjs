// `npm run bench:editor`: what the packaged extension costs the extension host of a real editor.
import { setTimeout as delay } from 'node:timers/promises';
import { openOn } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';
import { Crowd } from './crowd.mjs';
import { allSeen, load, quantile, repeat, report, settle, timed } from './measure.mjs';

/** The editor's own figure, which includes loading the code. */
async function activationMs(editor) {
  await editor.runCommand('Developer: Show Running Extensions');
  const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row').filter({ hasText: 'TX Squirrel' });
  return Number(/Activation: (\d+)/.exec(await row.innerText())[1]);
}

const world = await World.open();
const editor = await openOn(world);
try {
  let { pid } = await until(() => world.owner(), 'the window to supervise');
  const times = await repeat(7, async () => {
    await editor.page.reload();
    ({ pid } = await until(() => world.owner().then((owner) => owner?.pid !== pid && owner), 'the next extension host'));
    await delay(3000);
    return activationMs(editor);
  });
  report('Activation', `p50 ${quantile(times, 0.5)} ms, longest ${quantile(times, 1)} ms`);
  await editor.runCommand('View: Close All Editors');
  await settle();
  report('CPU of the extension host, no agents', `${(await load(pid))[0].toFixed(1)}%`);

  const crowd = new Crowd(world);
  for (const count of [100, 500]) {
    await crowd.growTo(count);
    await allSeen(world, count);
    await settle();
    report(`CPU of the extension host, ${count} agents in the tree`, `${(await load(pid))[0].toFixed(1)}%`);
  }
  // A call that does next to nothing waits for as long as the host is busy, or kept from a core by the browser.
  const waits = await repeat(2000, async () => (await delay(10), timed(() => world.client.call('history', { target: 's1' }))));
  report('Wait for the extension host, 500 agents', `p99 ${quantile(waits, 0.99)} ms, longest ${quantile(waits, 1)} ms`);
  await editor.shoot('500 agents');
  crowd.stop();
} catch (error) {
  console.error(error);
  process.exitCode = 1;
}
await editor.close();
await world.close();
process.exit();
