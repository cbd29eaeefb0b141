import { startDemo } from '../../demo/demo.ts';
import { script, untilInterrupted } from '../session.ts';
import { fleetText, liveView } from '../views/agents.ts';
import { servePort } from './serve.ts';

export async function run({ port, agents }: { port?: number; agents?: number }): Promise<void> {
  const { interrupted } = untilInterrupted();
  const view = liveView((snapshot, now) => fleetText(snapshot, 'Starting simulated agents…', now), process.stdout.isTTY);
  try {
    const demo = await startDemo(script(), process.env, view.show, agents);
    try {
      const closePort = await servePort(demo.host.client, port);
      await interrupted;
      closePort();
    } finally {
      await demo.close();
    }
  } finally {
    view.close();
  }
}
