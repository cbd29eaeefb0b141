// Whom or what a command is about. Views hand a target to a command, so that neither imports the other's logic.
import type { Memento } from 'vscode';
import type { AgentView } from '../core/views/snapshot.ts';
import type { Fleet, From, Source } from './fleet.ts';

export interface Target {
  root: string;
  agent?: string;
  mesh?: string;
  message?: string;
  coordinator?: string;
  task?: string;
  need?: string;
  run?: string;
  /** A file of the task's diff, and a line in it. */
  file?: { path: string; line?: number };
  /** The agent's episode when the action was offered, as a button can be clicked much later. */
  episode?: string;
}

/** What a command gets besides its targets. */
export interface Invocation {
  /** Its first and second argument, as the editor gave them. */
  argument: unknown;
  extra: unknown;
  /** Whether it came from a row that the editor was redrawing, which then passes an empty argument in the row's place. */
  isRowLost: boolean;
  /** What this window remembers across a reload. */
  memory: Memento;
}

export const targetFor = ({ id, source }: From<AgentView>): Target => ({ root: source.host.workspace.root, agent: id });

export const sourceOf = (fleet: Fleet, target: Target | undefined): Source | undefined =>
  fleet.sources.find(({ host }) => host.workspace.root === target?.root);
