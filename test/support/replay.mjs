// Plays a recording through the real supervisor, on a virtual clock.
// Only tmux, the process table and file events are replaced; the logs and status files are real files.
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildLoop } from '../../src/host/build-loop.ts';
import { parseScreen } from '../../src/system/screen.ts';
import { VirtualClock } from './virtual-clock.mjs';

export const RECORDINGS = join(import.meta.dirname, '../recordings');
const SAMPLE_EVERY_MS = 100;
const FIRST_LOOK_MS = 200;
const FILE_CHANGES = { append: appendFileSync, write: writeFileSync, remove: (path) => rmSync(path) };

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
    lastOutput: async () => '',
    processes: {
      inPanes: async (panes) => new Map(panes.map(({ pid }) => [pid, onTerminal()])),
      statuses: async () => new Map(scene.tree.map((entry) => [entry.pid, describe(entry)])),
      writableFiles: async (pid, pattern) =>
        (scene.tree.find((entry) => entry.pid === pid)?.open ?? [])
          .map((path) => join(home, path))
          .filter((path) => pattern.test(path)),
      environment: async () => ({ HOME: home }),
      hasChildren: async (pid) => scene.tree.some(({ parent }) => parent === pid),
    },
  };
}

/** Stands in for `PathWatcher`, and reports only the changes that it is told of. */
class ScriptedWatcher {
  #paths = new Map();

  set(listener, paths) {
    this.#paths.set(listener, paths);
  }

  /** A watch hears of its own path, of what is directly in it, and of a missing folder above it that appears. */
  report(changed) {
    const hears = (path) => path === changed || path === dirname(changed) || path.startsWith(`${changed}/`);
    for (const [listener, paths] of this.#paths) if (paths.some(hears)) listener();
  }

  renew() {
    return true;
  }

  watchOn() {
    return this;
  }

  close() {
    this.#paths.clear();
  }
}

/** No message arrives and no config changes during a replay. */
const SILENT_FOLDER_WATCHER = { watch() {}, watchOn() {}, isOutOfWatches: false, close() {} };

function changeFile({ kind, path, text }, home, watcher) {
  const file = join(home, path);
  const newFolder = mkdirSync(dirname(file), { recursive: true });
  FILE_CHANGES[kind](file, text);
  watcher.report(newFolder ?? file);
  // The recordings lack Codex's history file, which a prompt is appended to.
  if (text?.includes('task_started')) watcher.report(join(home, '.codex/history.jsonl'));
}

/** A recorded pane cannot react to keys, so each request to type is noted in `effects` and refused. */
function refuseKeys(courier, effects) {
  for (const kind of ['nudge', 'interrupt', 'resume']) {
    courier[kind] = async () => {
      effects.push(kind);
      return 'busy';
    };
  }
}

async function play(events, runtime, clock, { given, afterMs }) {
  const { records, workspace } = runtime;
  const home = workspace.env.HOME;
  const { epoch } = events[0];
  const scene = { tree: [] };
  const result = { truths: [], samples: [], effects: [] };
  const watcher = new ScriptedWatcher();
  const { supervisor } = buildLoop(runtime, {
    identity: { role: 'serve', demo: false },
    paneReader: paneReaderOn(scene, events, runtime, home),
    watcher,
    folderWatcher: SILENT_FOLDER_WATCHER,
    restart: async () => result.effects.push('restart'),
    replacesNudge: () => false,
  });
  records.events.on('agent', (before, after) => {
    if (!before) refuseKeys(supervisor.agentLoop(after.id).courier, result.effects);
  });
  runtime.events.on('observed', (_id, facts) => {
    result.facts = facts;
  });

  const firstPrompt = events.find(({ kind, phase }) => kind === 'truth' && phase === 'busy');
  function apply(event) {
    if (event.kind === 'truth') result.truths.push({ phase: event.phase, at: epoch + event.t });
    if (event.kind === 'screen') scene.screen = event;
    if (event.kind === 'processes') scene.tree = event.tree;
    if (event.path) changeFile(event, home, watcher);
    if (given && event === firstPrompt)
      records.updateAgent(records.agents()[0].id, (agent) => ({ ...agent, ...given(Date.now()) }));
  }
  function sample() {
    const agent = records.agents().at(-1);
    result.samples.push({ at: Date.now(), state: agent?.state ?? 'absent', reason: agent?.reason, log: agent?.log });
  }

  for (const event of events) setTimeout(apply, event.t, event);
  setTimeout(() => supervisor.start(), FIRST_LOOK_MS);
  setInterval(sample, SAMPLE_EVERY_MS);
  await clock.run(events.at(-1).t + afterMs);
  await supervisor.stop();
  await supervisor.close();
  return result;
}

/**
 * `given` is laid over the agent's record at its first prompt, to replay the same scene with a task open.
 * Returns the truths, a sample every 100 ms, and each effect that was asked for.
 */
export async function replay(events, runtime, { given, policy, afterMs = 2000 } = {}) {
  if (policy) runtime.config.current.policy = policy;
  const clock = new VirtualClock(events[0].epoch);
  const result = await play(events, runtime, clock, { given, afterMs }).finally(() => clock.uninstall());
  const [agent] = runtime.records.agents();
  return { ...result, agent, history: agent.history.map(({ to, reason }) => (reason ? `${to}/${reason}` : to)).slice(2) };
}
