// The folder into which an agent in a sandbox writes its messages. It can write to no other agent's, so the folder says who speaks.
import { join } from 'node:path';
import { fileStem } from '../core/agent/agent.ts';
import type { Workspace } from './workspace.ts';

export const outboxOf = (workspace: Workspace, agent: string): string => join(workspace.private, 'outboxes', fileStem(agent));
