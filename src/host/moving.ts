// When a workspace's folder has been moved, this takes its work along, or says where that work is.
import { basename, dirname, join, relative } from 'node:path';
import { type Agent, fileStem } from '../core/agent/agent.ts';
import { withLaunchFolder } from '../core/agent/transitions/process.ts';
import { isPending } from '../core/messages/message.ts';
import { counted, oneLine } from '../core/text.ts';
import { isIn, isOpen } from '../core/work/task.ts';
import type { Runtime } from '../runtime/runtime.ts';
import {
  allFolderRecords,
  type FolderRecord,
  identityOf,
  readFolderRecord,
  realPath,
  whereIs,
  writeFolderRecord,
} from '../storage/folder-record.ts';
import { readLedger } from '../storage/ledger-reader.ts';
import type { Workspace } from '../storage/workspace.ts';
import { worktreeFolders } from '../storage/worktree-folders.ts';
import { attempt, isInside, listDirectory, lstatOf, readBounded, refuseLinks, statOf, writeAtomic } from '../system/files.ts';

export interface Advice {
  text: string;
  fix: string;
}

const recordOf = (workspace: Workspace): FolderRecord | undefined =>
  readFolderRecord(dirname(workspace.private), basename(workspace.private));

/** Returns the workspace's new root, if its folder is no longer where it was and can be found. */
export function movedTo(workspace: Workspace): string | undefined {
  const record = recordOf(workspace);
  if (!record || (record.root !== workspace.root && !record.former.includes(workspace.root))) return undefined;
  const root = whereIs(record);
  return root === workspace.root ? undefined : root;
}

/** A descriptor follows its folder, so an owner that has the root open can record where that has gone, however far. */
export function noteNewPlace(workspace: Workspace, openRoot: number): void {
  const record = recordOf(workspace);
  const seenAt = realPath(`/dev/fd/${openRoot}`);
  if (record?.root === workspace.root && seenAt !== undefined && seenAt !== workspace.root)
    writeFolderRecord(dirname(workspace.private), { ...record, seenAt });
}

function describeLeftBehind(workspace: Workspace, { key, root }: FolderRecord): Advice | undefined {
  const folder = join(dirname(workspace.private), key);
  const { records } = readLedger({ ...workspace, private: folder });
  const hasMessages = listDirectory(workspace.messages).some((name) => records.files.has(name));
  const hasAgents = records
    .agents()
    .some(({ id, launch }) => launch && lstatOf(join(workspace.stateFiles, `${fileStem(id)}.json`)));
  const counts = {
    'open task': records.tasks().filter((task) => isOpen(task) && !isIn(task, 'sent')).length,
    'waiting message': records.deliveries().filter(isPending).length,
    'spawned agent': records.agents().filter(({ launch, ended }) => launch && !ended).length,
  };
  const work = Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? counted(count, noun) : []));
  if (work.length === 0 || !(hasMessages || hasAgents)) return undefined;
  return {
    text: `This project was at ${root}, and its work (${work.join(', ')}) did not follow. That is kept in ${folder}.`,
    fix: `Move the project back to ${root} to carry on with it, or delete ${folder} to give it up.`,
  };
}

/**
 * Describes the work in ledgers whose own folder is gone, and whose files this workspace has. A move to another disk is a copy and a
 * deletion, and cannot be told from one copy among several. So the person decides.
 */
export function workLeftBehind(workspace: Workspace): Advice[] {
  if (!statOf(workspace.shared)) return [];
  return allFolderRecords(dirname(workspace.private))
    .filter((record) => record.key !== basename(workspace.private) && !statOf(record.root) && !whereIs(record))
    .flatMap((record) => attempt(() => describeLeftBehind(workspace, record)) ?? []);
}

/**
 * A worktree and its repository point at each other by absolute paths. `git worktree repair` would also rewrite the person's
 * own worktrees, and would follow the old path into whichever repository is there now.
 */
function mendWorktree({ root }: Workspace, worktree: string, oldRoot: string): void {
  const pointer = join(worktree, '.git');
  refuseLinks(root, pointer);
  const oldAdmin = /^gitdir: (\/.*)$/m.exec(readBounded(pointer, 4096)?.toString() ?? '')?.[1];
  if (!oldAdmin || dirname(oldAdmin) !== join(oldRoot, '.git/worktrees')) return;
  const admin = join(root, '.git/worktrees', basename(oldAdmin));
  refuseLinks(root, admin);
  writeAtomic(join(admin, 'gitdir'), `${pointer}\n`);
  writeAtomic(pointer, `gitdir: ${admin}\n`);
}

export type MovingDeps = Pick<Runtime, 'workspace' | 'log' | 'problems' | 'records' | 'ledger'>;

function takeWorkAlong(deps: MovingDeps, oldRoot: string): void {
  const { workspace, records } = deps;
  for (const agent of records.agents()) {
    if (!agent.launch || !isInside(oldRoot, agent.launch.cwd)) continue;
    records.putAgent(withLaunchFolder(agent, join(workspace.root, relative(oldRoot, agent.launch.cwd))));
  }
  if (!deps.ledger.store({ durable: true })) throw new Error('The ledger cannot be written.');
  for (const folder of worktreeFolders(workspace)) attempt(() => mendWorktree(workspace, folder, oldRoot));
  deps.log('info', 'host', `The workspace has moved here from ${oldRoot}, and its work with it.`);
}

const processKey = ({ process }: Agent): string => `${process?.pid} ${process?.birth}`;

/**
 * Claude Code and Codex remember their folder by its path, so their commands fail once that has gone. Starting them again
 * could cost a conversation or a draft, which is for the person to decide.
 */
export function restartAdvice(workspace: Workspace, agents: () => readonly Agent[]): Advice | undefined {
  const { ranBefore = [], former = [] } = recordOf(workspace) ?? {};
  if (ranBefore.length === 0 || former.every((root) => realPath(root) === workspace.root)) return undefined;
  const stale = agents().filter((agent) => !agent.ended && ranBefore.includes(processKey(agent)));
  if (stale.length === 0) return undefined;
  const names = oneLine(stale.map(({ id }) => id).join(', '), 300);
  return {
    text: `This project has moved from ${former.at(-1)}, and its work with it. Agents that were running may still use that path: ${names}.`,
    fix: '"tx reset <agent>" starts a spawned one here, with its task. Exit one that you started yourself, and start it again.',
  };
}

/** Returns what keeps that advice among the problems for as long as it applies. */
export function adviseOnRestarts(deps: Pick<Runtime, 'workspace' | 'problems' | 'records'>): () => void {
  let applies = true;
  return () => {
    if (!applies) return;
    const advice = restartAdvice(deps.workspace, () => deps.records.agents());
    deps.problems.set('moved', 'host', advice && `${advice.text} ${advice.fix}`);
    applies = advice !== undefined;
  };
}

/** A new owner calls this to bring what is stored up to date with where the workspace is, and to record that. */
export function recordWorkspacePlace(deps: MovingDeps): void {
  const { workspace } = deps;
  const { root } = workspace;
  const before = recordOf(workspace);
  const former = new Set(before?.former);
  let ranBefore = before?.ranBefore ?? [];
  if (before && before.root !== root) {
    ranBefore = deps.records.agents().flatMap((agent) => (agent.process && !agent.ended ? processKey(agent) : []));
    takeWorkAlong(deps, before.root);
    former.add(before.root);
  }
  // Back at its only earlier place, the agents' path is right again.
  if (former.delete(root) && former.size === 1) ranBefore = [];
  const leftBehind = workLeftBehind(workspace);
  for (const { text, fix } of leftBehind) deps.problems.set(text, 'host', `${text} ${fix}`);
  // Without an identity this ledger stays at this path, so that moving the project back leads to the earlier one.
  const identity = leftBehind.length > 0 && before?.identity === undefined ? undefined : identityOf(root);
  if (before?.root !== root || before.identity !== identity)
    writeFolderRecord(dirname(workspace.private), {
      key: basename(workspace.private),
      root,
      identity,
      former: [...former],
      ranBefore,
    });
}
