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
import { runMorningShell, THINGS_TO_TRY } from '../../demo/morning-shell.ts';

const LAST_WORDS =
  'That was a simulation, and its files are gone. For your own project: tx task add --file backlog.md, and then tx run';

/** Returns what the person would find in the morning. */
async function morningText({ host: { client, workspace } }: Demo): Promise<string> {
  const { run, tasks } = await makeReport(client);
  const log = await summaryOf(await Repository.open(workspace), NIGHT_BRANCH);
  return [
    ...(run ? runReportLines(run, tasks, Date.now()).map(textOfLine) : []),
    `$ git log --oneline ${NIGHT_BRANCH}`,
    plain(log),
    '',
  ].join('\n');
}

export async function run({ port, agents, night = false }: { port?: number; agents?: number; night?: boolean }): Promise<void> {
  const { interrupted, signal } = untilInterrupted();
  const render = night ? runText : (snapshot: Snapshot, now: number) => fleetText(snapshot, 'Starting simulated agents…', now);
  const view = liveView(render, process.stdout.isTTY);
  let onMorning = (): void => {};
  const morning = new Promise<'morning'>((resolve) => (onMorning = () => resolve('morning')));
  let isMorning = false;
  const show = (snapshot: Snapshot): void => {
    if (!isMorning) view.show(snapshot);
    if (snapshot.run?.status === 'ended') onMorning();
  };
  try {
    const demo = await startDemo(script(), process.env, show, { agents, isNight: night });
    try {
      const closePort = await servePort(demo.host.client, port);
      isMorning = (await Promise.race([interrupted, morning])) === 'morning';
      if (isMorning) {
        view.close();
        console.log(await morningText(demo));
      }
      if (isMorning && process.stdin.isTTY && process.stdout.isTTY) {
        console.log(THINGS_TO_TRY);
        await runMorningShell(demo.host.workspace, script(), process.env.TERM, signal);
      }
      closePort();
    } finally {
      await demo.close();
    }
  } catch (error) {
    // Ctrl-C also reaches a tmux or git that is just setting the demo up, and that is no failure.
    if (!signal.aborted) throw error;
  } finally {
    if (!isMorning) view.close();
  }
  if (isMorning) console.log(LAST_WORDS);
}
