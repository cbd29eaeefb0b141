// Checks what supervision needs, and says how to mend what is missing. It changes nothing.
import { accessSync, constants, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { inheritable } from '../adapters/environment.ts';
import { Client, NoOwner } from '../api/client.ts';
import { messageOf } from '../core/errors.ts';
import { counted, oneLine } from '../core/text.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { faultOfSandbox } from '../sandbox/proof.ts';
import { SANDBOX_HAS_NAMESPACES } from '../sandbox/sandbox.ts';
import { workspaceConfigSchema } from '../storage/config-format.ts';
import { type Config, loadConfig } from '../storage/config.ts';
import { readLedger } from '../storage/ledger-reader.ts';
import { listMeshes, readMesh } from '../storage/mesh-config.ts';
import type { Workspace } from '../storage/workspace.ts';
import { attempt, findProgram, statOf } from '../system/files.ts';
import { tmuxMissing } from '../system/tmux.ts';
import { type Check, isOlder, versionOf } from './doctor-check.ts';
import { checkClis } from './doctor-clis.ts';
import { checkRedis } from './doctor-redis.ts';
import { restartAdvice, workLeftBehind } from './moving.ts';

async function checkTmux(workspace: Workspace): Promise<Check> {
  const name = 'tmux';
  const program = findProgram('tmux', workspace.env.PATH);
  const { problem, remedy } = tmuxMissing();
  if (!program) return { name, result: 'fail', text: problem, fix: remedy };
  const { version } = await versionOf(program, '-V', workspace);
  if (version === undefined)
    return {
      name,
      result: 'note',
      text: `${program} did not say its version.`,
      fix: 'Check that "tmux -V" works, and gives 3.2 or later.',
    };
  return isOlder(version, '3.2')
    ? { name, result: 'fail', text: `${version} is older than 3.2.`, fix: remedy }
    : { name, result: 'ok', text: `${version}, at ${program}` };
}

/** Only a run needs it, so its lack is no failure. */
async function checkSandbox(workspace: Workspace, { policy }: Config): Promise<Check> {
  const name = 'sandbox';
  if (!policy.sandbox) return { name, result: 'note', text: 'It is switched off in your user config, so no check is confined.' };
  // The proof needs a folder, and the doctor leaves nothing in the workspace's own.
  const scratch = mkdtempSync(join(tmpdir(), 'tx-doctor-'));
  const fault = await faultOfSandbox({ ...workspace, private: join(scratch, 'state') }, inheritable(workspace.env));
  rmSync(scratch, { recursive: true, force: true });
  if (fault === undefined)
    return {
      name,
      result: 'ok',
      text: `${SANDBOX_HAS_NAMESPACES ? 'bubblewrap' : 'sandbox-exec'} starts, and confines a command`,
    };
  return { name, result: 'note', text: 'There is none, so checks are not confined, and a run needs --no-sandbox.', fix: fault };
}

function checkConfigs(workspace: Workspace, config: Config): Check[] {
  const meshes = listMeshes(workspace);
  const broken = meshes.flatMap((mesh) => {
    try {
      return readMesh(workspace, mesh) ? [] : [`${mesh} has gone.`];
    } catch (error) {
      return messageOf(error);
    }
  });
  const files = [workspace.userConfig, workspace.config].filter((path) => statOf(path));
  const verdicts = (name: string, problems: string[], fine: string): Check[] =>
    problems.length > 0
      ? problems.map((text) => ({ name, result: 'fail', text, fix: 'Edit that file; it is read again when saved.' }))
      : [{ name, result: 'ok', text: fine }];
  return [
    ...verdicts('config', config.problems, files.join(', ') || 'none, so the defaults apply'),
    ...(meshes.length > 0 ? verdicts('meshes', broken, counted(meshes.length, 'config')) : []),
  ];
}

function isWritableFolder(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return statOf(path)?.isDirectory() === true;
  } catch {
    return false;
  }
}

function checkFolders(workspace: Workspace): Check {
  const existing = (path: string): string => (statOf(path) || path === dirname(path) ? path : existing(dirname(path)));
  const unwritable = [workspace.private, workspace.shared].map(existing).find((path) => !isWritableFolder(path));
  if (unwritable === undefined) return { name: 'folders', result: 'ok', text: `the ledger is in ${workspace.private}` };
  return {
    name: 'folders',
    result: 'fail',
    text: `${unwritable} is not a folder that can be written.`,
    fix: 'Mend its permissions. XDG_STATE_HOME moves the ledger.',
  };
}

function checkMoves(workspace: Workspace): Check[] {
  const checks = workLeftBehind(workspace).map((advice): Check => ({ name: 'moved', result: 'fail', ...advice }));
  const restarts = attempt(() => restartAdvice(workspace, () => readLedger(workspace).records.agents()));
  return restarts ? [...checks, { name: 'moved', result: 'note', ...restarts }] : checks;
}

interface SupervisorAnswer {
  snapshot?: Snapshot;
  error?: unknown;
}

async function askSupervisor(workspace: Workspace): Promise<SupervisorAnswer> {
  try {
    return { snapshot: await new Client(workspace, true).state(5000) };
  } catch (error) {
    return { error };
  }
}

function checkSupervisor(snapshot: Snapshot | undefined, error: unknown): Check {
  const name = 'supervisor';
  if (!snapshot)
    return error instanceof NoOwner
      ? { name, result: 'ok', text: 'none runs; one starts when it is needed' }
      : { name, result: 'fail', text: messageOf(error) };
  const { owner, agents } = snapshot;
  const living = agents.filter(({ state }) => state !== 'killed').length;
  const ended = agents.length > living ? `, and ${agents.length - living} that ended` : '';
  return { name, result: 'ok', text: `${owner.role}, pid ${owner.pid}, with ${counted(living, 'agent')}${ended}` };
}

/** The supervisor's problems are what the tree and `tx state` show, so those that no check has found are added in their own words. */
function otherProblems(snapshot: Snapshot | undefined, found: readonly Check[]): Check[] {
  const isKnown = (text: string): boolean =>
    found.some((check) => check.result !== 'ok' && text.includes(oneLine(check.text, 900).slice(0, 200)));
  const problems = snapshot?.notices.filter(({ kind, text }) => kind === 'problem' && !isKnown(text)) ?? [];
  return problems.map(({ text, isDealtWith }) => ({ name: 'supervisor', result: isDealtWith ? 'note' : 'fail', text }));
}

/** `shown` is what a window shows: the supervisor's snapshot with the agents of its own terminals, or why it has none. */
export async function checkSetup(workspace: Workspace, shown: SupervisorAnswer = {}): Promise<Check[]> {
  const { snapshot, error } = (shown.snapshot ?? shown.error) ? shown : await askSupervisor(workspace);
  // A supervisor goes on with the last good settings while the config is broken or gone.
  const kept = attempt(() => workspaceConfigSchema.parse(readLedger(workspace).records.settings));
  const config = loadConfig(workspace, { files: { workspace: kept } });
  const running = new Set(snapshot?.agents.flatMap(({ cli, pid }) => (pid === null ? [] : cli)));
  const [tmux, clis, sandbox, redis] = await Promise.all([
    checkTmux(workspace),
    checkClis(workspace, config, running),
    checkSandbox(workspace, config),
    config.redis && checkRedis(config.redis),
  ]);
  const checks = [
    tmux,
    ...clis,
    sandbox,
    ...checkConfigs(workspace, config),
    checkFolders(workspace),
    ...checkMoves(workspace),
    ...(redis ? [redis] : []),
    checkSupervisor(snapshot, error),
  ];
  return [...checks, ...otherProblems(snapshot, checks)];
}

export function checksText(checks: readonly Check[]): string {
  const signs = { ok: '✔', note: '!', fail: '✘' };
  const lines = checks.flatMap(({ name, result, text, fix }) => [
    `${signs[result]} ${name.padEnd(11)}${oneLine(text, 600)}`,
    ...(fix ? [`${' '.repeat(13)}→ ${oneLine(fix, 600)}`] : []),
  ]);
  const failures = checks.filter(({ result }) => result === 'fail').length;
  return [...lines, '', failures > 0 ? `${counted(failures, 'problem')} to mend.` : 'Everything that is needed is here.'].join(
    '\n',
  );
}
