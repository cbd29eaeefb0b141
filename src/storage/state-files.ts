// The published copy of each agent's state, in the shape that TX's tools read.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Agent, fileStem, HISTORY_LIMIT, type Transition } from '../core/agent/agent.ts';
import { iso, transitionViews } from '../core/views/snapshot.ts';
import { attempt, lstatOf, readBounded, setAside, stampOf, writeAtomic } from '../system/files.ts';
import { transitionSchema } from './agent-format.ts';
import { makeSharedFolder, type Workspace } from './workspace.ts';
import * as z from 'zod';

const LIMIT_BYTES = 1024 * 1024;

const storedSchema = z.object({
  state: z.string(),
  transitions: z.array(transitionSchema.extend({ at: z.string().transform(Date.parse).pipe(z.number()) })).default([]),
});

function documentOf(agent: Agent) {
  const last = agent.history.findLast(({ aside }) => !aside);
  return {
    version: 1,
    agentId: agent.id,
    state: agent.state,
    reason: agent.reason ?? null,
    since: iso(agent.since),
    lastActivity: iso(agent.lastActivity),
    sessionName: agent.place.session,
    currentTask: agent.task?.id ?? null,
    metadata: {
      ...agent.metadata,
      taskStarted: agent.task ? iso(agent.task.startedAt) : null,
      inactiveCount: agent.nudges,
      distractionCount: agent.distractionCount,
      lastTransition: `${last?.from}->${last?.to}`,
      cli: agent.cli,
      socket: agent.place.socket,
      pane: agent.place.pane,
      conversation: agent.conversation ?? null,
    },
    transitions: transitionViews(agent.history),
  };
}

export class StateFiles {
  readonly #written = new Map<string, { agent: Agent; stamp: string }>();

  constructor(
    private readonly workspace: Workspace,
    private readonly onCorrupt: (path: string, aside: string) => void,
  ) {}

  /** Returns false if the agent has changed, or if someone has deleted or damaged its file. */
  isCurrent(agent: Agent): boolean {
    const last = this.#written.get(agent.id);
    return last?.agent === agent && last.stamp === stampOf(lstatOf(this.#pathOf(agent.id)));
  }

  publish(agent: Agent, now: number): void {
    const path = this.#pathOf(agent.id);
    const last = this.#written.get(agent.id);
    const stamp = stampOf(lstatOf(path));
    makeSharedFolder(this.workspace, this.workspace.stateFiles);
    if (stamp && stamp !== last?.stamp && !this.#read(agent.id)) {
      const aside = setAside(path, now);
      this.onCorrupt(path, aside);
    }
    writeAtomic(path, `${JSON.stringify(documentOf(agent), undefined, 2)}\n`);
    this.#written.set(agent.id, { agent, stamp: stampOf(lstatOf(path)) });
  }

  /** The workspace is not trusted, so a state file is only ever read back as history. */
  history(id: string): Transition[] {
    return this.#read(id)?.transitions.slice(-HISTORY_LIMIT) ?? [];
  }

  remove(id: string): void {
    this.#written.delete(id);
    makeSharedFolder(this.workspace, this.workspace.stateFiles);
    rmSync(this.#pathOf(id), { force: true });
  }

  #pathOf(id: string): string {
    return join(this.workspace.stateFiles, `${fileStem(id)}.json`);
  }

  #read(id: string): z.infer<typeof storedSchema> | undefined {
    return attempt(() => storedSchema.parse(JSON.parse(String(readBounded(this.#pathOf(id), LIMIT_BYTES)))));
  }
}
