// Small values and a scratch workspace for unit tests.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { templateOf } from '../../src/core/messages/address.ts';
import { newAgent } from '../../src/core/agent/agent.ts';
import { newTask } from '../../src/core/work/step.ts';
import { Inbox } from '../../src/delivery/inbox.ts';
import { Intake } from '../../src/delivery/intake.ts';
import { buildRuntime } from '../../src/host/build-runtime.ts';
import { ensureLedger } from '../../src/storage/ledger-file.ts';
import { readLedger } from '../../src/storage/ledger-reader.ts';
import { Ledger } from '../../src/storage/ledger.ts';
import { openWorkspace } from '../../src/storage/workspace.ts';

export const TASK = { id: 't1', headline: 'Write the notes', requester: 'user', startedAt: 0 };
export const LAUNCH = { template: 'mesh', cwd: '/', path: '', at: 0, resumed: false, up: true, restarts: [] };

/** An idle spawned agent. */
export function anAgent(id = 'mesh/one', fields = {}) {
  const [mesh, name] = id.split('/');
  const place = { socket: '/s', server: '1', session: mesh, pane: '%1' };
  const idle = { state: 'ready', closedAt: -1000, process: { pid: 1, birth: 'first' } };
  return {
    ...newAgent({ mesh, name, cli: 'claude', place, launch: { ...LAUNCH, template: templateOf(mesh) } }, 0),
    ...idle,
    ...fields,
  };
}

/** A person's task, which may have ended. */
export function aTask(id, { outcome, why, at = 0, ...fields } = {}) {
  const task = newTask({ id, headline: id, text: id, from: 'user', requester: 'user', ...fields }, at);
  return outcome ? { ...task, phase: { is: 'ended', outcome, why } } : task;
}

/** An attempt whose report has been checked. */
export const anAttempt = (text, result, at = 0) => ({
  startedAt: at,
  endedAt: at,
  candidates: [
    {
      report: { id: 'r', at, type: 'task-complete', status: 'complete', headline: 'Done', text },
      verdicts: result ? [{ gate: 'check', outcome: result.outcome, result }] : [],
    },
  ],
});

/** As `Ledger.open`, but at once. */
export function openLedger(workspace, now = 0) {
  ensureLedger(workspace);
  return new Ledger(workspace, readLedger(workspace), now);
}

/** What an owner's parts share, for an owner that logs nothing and never loses its lock. */
export const runtimeOf = (workspace) =>
  buildRuntime(
    workspace,
    openLedger(workspace),
    () => {},
    () => true,
  );

export const inboxOf = (runtime, folderWatcher) => new Inbox({ ...runtime, intake: new Intake(runtime), folderWatcher });

export const someFacts = (fields = {}) => ({ life: 'running', started: true, turnOpen: false, sources: {}, ...fields });

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

/** Gives each test of a suite `this.folder`, `this.workspace`, `this.write()` and `this.runtime()`. */
export function scratchEach() {
  beforeEach(function () {
    const folder = (this.folder = realpathSync(mkdtempSync(join(tmpdir(), 'tx-unit-'))));
    mkdirSync(join(folder, 'project'));
    this.workspace = openWorkspace('/', { HOME: join(folder, 'home'), TX_ROOT: join(folder, 'project') });
    this.write = (path, content) => {
      const full = path.startsWith('/') ? path : join(folder, path);
      mkdirSync(dirname(full), { recursive: true });
      writeFileSync(full, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
      return full;
    };
    this.runtime = () => {
      const runtime = runtimeOf(this.workspace);
      runtime.meshes.refresh();
      runtime.config.refresh();
      return runtime;
    };
  });
  afterEach(function () {
    rmSync(this.folder, { recursive: true, force: true });
  });
}
