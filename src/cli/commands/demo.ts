import { makeReport } from '../../api/task-lookup.ts';
import { plain } from '../../core/text.ts';
import { runReportLines, textOfLine } from '../../core/views/run-report.ts';
import type { Snapshot } from '../../core/views/snapshot.ts';
import { type Demo, startDemo } from '../../demo/demo.ts';
import { NIGHT_BRANCH } from '../../demo/night.ts';
import { summaryOf } from '../../git/history.ts';
import { Repository } from '../../git/repository.ts';
import { script, untilInterrupted } from '../session.ts';
import { fleetText, liveView } from '../views/agents.ts';
import { runText } from '../views/run.ts';
import { servePort } from './serve.ts';

/** Returns what the person would find in the morning. */
async function morningText({ host: { client, workspace } }: Demo): Promise<string> {
  const { run, tasks } = await makeReport(client);
  const log = await summaryOf(await Repository.open(workspace), NIGHT_BRANCH);
  const own =
    'That was a simulation, and its files are gone. For your own project: tx task add --file backlog.md, and then tx run';
  return [
    ...(run ? runReportLines(run, tasks, Date.now()).map(textOfLine) : []),
    `$ git log --oneline ${NIGHT_BRANCH}`,
    plain(log),
    '',
    own,
  ].join('\n');
}

export async function run({ port, agents, night = false }: { port?: number; agents?: number; night?: boolean }): Promise<void> {
  const { interrupted } = untilInterrupted();
  const render = night ? runText : (snapshot: Snapshot, now: number) => fleetText(snapshot, 'Starting simulated agents…', now);
  const view = liveView(render, process.stdout.isTTY);
  let onMorning = (): void => {};
  const morning = new Promise<'morning'>((resolve) => (onMorning = () => resolve('morning')));
  const show = (snapshot: Snapshot): void => {
    view.show(snapshot);
    if (snapshot.run?.status === 'ended') onMorning();
  };
  let lastWords: string | undefined;
  try {
    const demo = await startDemo(script(), process.env, show, { agents, isNight: night });
    try {
      const closePort = await servePort(demo.host.client, port);
      if ((await Promise.race([interrupted, morning])) === 'morning') lastWords = await morningText(demo);
      closePort();
    } finally {
      await demo.close();
    }
  } finally {
    view.close();
  }
  if (lastWords !== undefined) console.log(lastWords);
}
