// Plays a recording through the real monitor, observers and state machine, on a virtual clock.
// Only tmux and the process table are replaced; the logs and status files are real files.
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { step } from '../../src/core/agent/step.ts';
import { Claims } from '../../src/supervisor/claims.ts';
import { Monitor } from '../../src/supervisor/monitor.ts';
import { parseScreen } from '../../src/system/screen.ts';

export const RECORDINGS = join(import.meta.dirname, '../recordings');
const TICK_MS = 50;

export const readRecording = (name) =>
  readFileSync(join(RECORDINGS, `${name}.jsonl`), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** The text of a recording's first log. */
export function recordedLog(name) {
  const appends = readRecording(name).filter(({ path }) => path?.endsWith('.jsonl') && !path.includes('subagents'));
  return appends
    .filter(({ path }) => path === appends[0].path)
    .map(({ text }) => text)
    .join('');
}

export const screenOf = ({ ansi, cursor: [x, y], cursorVisible }) => parseScreen(ansi, { x, y, visible: cursorVisible });

function paneReaderOn(scene, events, runtime, home) {
  const epoch = events[0].epoch;
  const procStart = JSON.parse(
    events.find(({ path, text }) => /sessions\/\d+\.json$/.test(path) && text)?.text ?? '{}',
  ).procStart;
  const describe = (entry) => ({
    ...entry,
    argv: entry.argv ?? (entry.name === 'node' ? ['node', '/bin/codex'] : [entry.name]),
    birth: procStart ?? String(entry.pid),
    startedAt: epoch + events.find(({ tree }) => tree?.some(({ pid }) => pid === entry.pid)).t - 400,
    foreground: true,
  });
  // Whatever Codex itself starts, its daemon too, has left the pane's terminal.
  const onTerminal = () =>
    scene.tree.filter(({ parent }) => scene.tree.find(({ pid }) => pid === parent)?.name !== 'codex').map(describe);
  return {
    async list() {
      if (!scene.screen) return [];
      const { title, exit, cursor, cursorVisible, t } = scene.screen;
      const ending = exit?.signal ? { signal: Number(exit.signal) } : exit?.status ? { status: Number(exit.status) } : {};
      const where = {
        id: '%0',
        server: '1',
        session: 'agent',
        cwd: runtime.workspace.root,
        tag: '',
        pid: scene.tree[0]?.pid ?? 0,
      };
      const shown = { title: title === 'devbox' ? '' : title, cursor: { x: cursor[0], y: cursor[1], visible: cursorVisible } };
      return [
        {
          ...where,
          ...shown,
          dead: Boolean(exit),
          exit: ending,
          alternateScreen: true,
          drawnAt: Math.ceil((epoch + t) / 1000) * 1000,
          fingerprint: '',
        },
      ];
    },
    capture: async () => new Map([['%0', screenOf(scene.screen)]]),
    processes: {
      inPanes: async (panes) => new Map(panes.map(({ pid }) => [pid, onTerminal()])),
      statuses: async () => new Map(scene.tree.map((entry) => [entry.pid, describe(entry)])),
      openFiles: async (pid) => scene.tree.find((entry) => entry.pid === pid)?.open.map((path) => join(home, path)) ?? [],
      environment: async () => ({ HOME: home }),
      hasChildren: async (pid) => scene.tree.some(({ parent }) => parent === pid),
    },
  };
}

/**
 * `given` is laid over the agent's record at its first prompt, to replay the same scene with a task open.
 * Returns the truths, a sample every 100 ms, and each effect that was asked for.
 */
export async function replay(events, runtime, { given, policy = runtime.config.policy, afterMs = 2000 } = {}) {
  const home = runtime.workspace.env.HOME;
  const { epoch } = events[0];
  const scene = { tree: [] };
  const monitor = new Monitor({
    ...runtime,
    paneReader: paneReaderOn(scene, events, runtime, home),
    claims: new Claims(runtime),
    historyOf: () => [],
  });
  const result = { truths: [], samples: [], effects: [] };
  const queue = [...events];
  let [lookAt, hintAt, passAt, watch, hints] = [epoch + 200, Infinity, Infinity, [], []];

  for (let now = epoch; now < epoch + events.at(-1).t + afterMs; now += TICK_MS) {
    while (queue[0] && epoch + queue[0].t <= now) {
      const event = queue.shift();
      if (event.kind === 'truth') result.truths.push({ phase: event.phase, at: epoch + event.t });
      if (event.kind === 'truth' && event.phase === 'busy' && given) {
        runtime.records.updateAgent(runtime.records.agents()[0].id, (agent) => ({ ...agent, ...given(now) }));
        given = undefined;
      }
      if (event.kind === 'screen') scene.screen = event;
      if (event.kind === 'processes') scene.tree = event.tree;
      if (!event.path) continue;
      const path = join(home, event.path);
      mkdirSync(dirname(path), { recursive: true });
      ({ append: appendFileSync, write: writeFileSync, remove: rmSync })[event.kind](path, event.text);
      if (watch.some((watched) => path.startsWith(watched))) passAt = now;
      // The recordings lack Codex's history file, which a prompt is appended to.
      if (hints.some((hint) => path.startsWith(hint) || event.text?.includes('task_started'))) hintAt = now + 450;
    }
    if (now >= hintAt) [lookAt, hintAt] = [now, Infinity];
    if (now >= lookAt) {
      monitor.wantsLookInMs = undefined;
      await monitor.look('/socket', now);
      [lookAt, passAt] = [now + (monitor.wantsLookInMs ?? policy.lookIntervalMs), now];
    }
    const [before] = runtime.records.agents();
    if (before && now >= passAt) {
      const observation = await monitor.watchedProcessOf(before)?.observe(now, policy);
      result.facts = observation?.facts ?? monitor.lifelessFacts(before);
      const { agent, effect, wakeAt } = result.facts
        ? step(before, result.facts, { now, awakeSince: epoch }, policy)
        : { agent: before };
      runtime.records.putAgent(agent);
      if (effect) result.effects.push(effect.kind);
      [watch, hints] = [[observation?.watch ?? [], observation?.follow ?? []].flat(), observation?.hints ?? []];
      passAt = Math.min(wakeAt ?? Infinity, now + (observation?.rereadInMs ?? Infinity));
      lookAt = Math.min(lookAt, now + (observation?.lookInMs ?? Infinity), now + (observation?.glanceInMs ?? Infinity));
    }
    const agent = runtime.records.agents().at(-1);
    if ((now - epoch) % 100 === 0)
      result.samples.push({ at: now, state: agent?.state ?? 'absent', reason: agent?.reason, log: agent?.log });
  }
  const [agent] = runtime.records.agents();
  return { ...result, agent, history: agent.history.map(({ to, reason }) => (reason ? `${to}/${reason}` : to)).slice(2) };
}
