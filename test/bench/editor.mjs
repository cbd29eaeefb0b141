// `npm run bench:editor`: what the packaged extension costs the extension host of a real editor.
import { setTimeout as delay } from 'node:timers/promises';
import { openOn } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';
import { Crowd } from './crowd.mjs';
import { allSeen, load, memoryMb, quantile, repeat, report, settle, timed } from './measure.mjs';

const world = await World.open();
// Otherwise the editor's own search for ports reads every process's files, which costs more than we do.
const editor = await openOn(world, { settings: { 'remote.autoForwardPortsSource': 'output' } });
let pid;

/** The editor's own figures, which include loading the code and waiting for the extensions that start at the same time. */
async function activation(when) {
  const names = ['TX Squirrel', 'Merge Conflict'];
  const rounds = await repeat(7, async () => {
    await editor.runCommand('View: Close All Editors');
    await editor.page.reload();
    ({ pid } = await until(() => world.owner().then((owner) => owner?.pid !== pid && owner), 'the next extension host'));
    await delay(3000);
    await editor.runCommand('Developer: Show Running Extensions');
    const rows = editor.page.locator('.runtime-extensions-editor .monaco-list-row');
    const timeOf = async (name) => Number(/Activation: (\d+)/.exec(await rows.filter({ hasText: name }).innerText())[1]);
    return Promise.all(names.map(timeOf));
  });
  for (const [index, name] of names.entries()) {
    const times = rounds.map((round) => round[index]);
    report(`Activation of ${name}, ${when}`, `p50 ${quantile(times, 0.5)} ms, longest ${quantile(times, 1)} ms`);
  }
}

try {
  ({ pid } = await until(() => world.owner(), 'the window to supervise'));
  await editor.runCommand('View: Show Search');
  await activation('with its view hidden');
  await editor.openView('TX Squirrel');
  await activation('with its view showing');
  await editor.runCommand('View: Close All Editors');
  await settle();
  report('CPU of the extension host, no agents', `${(await load(pid))[0].toFixed(1)}%`);

  const without = memoryMb(pid);
  const crowd = new Crowd(world);
  for (const count of [100, 500]) {
    await crowd.growTo(count);
    await allSeen(world, count);
    await settle();
    report(`CPU of the extension host, ${count} agents in the tree`, `${(await load(pid))[0].toFixed(1)}%`);
  }
  report('Memory added to the extension host, 500 agents', `${Math.round(memoryMb(pid) - without)} MB`);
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
