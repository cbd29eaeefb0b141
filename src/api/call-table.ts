// What the owner does for its clients. Each call is `POST /api/<name>` on the owner's socket, with its argument as JSON.
import * as z from 'zod';
import { ACTION_NAMES } from '../actions/table.ts';
import type { Proposal } from '../core/agent/proposals.ts';
import { STATES } from '../core/agent/states.ts';
import { ITEM_KINDS } from '../core/backlog/origin.ts';
import { COORDINATOR_ACTIONS, type Leftover, type Outcome, type Peek } from '../core/requests.ts';
import type { Explanation } from '../core/views/explain.ts';
import type { AgentView, MessageView, TransitionView } from '../core/views/snapshot.ts';
import type { TaskDetails, TaskView } from '../core/views/tasks.ts';
import type { FileResult } from '../core/work/backlog-requests.ts';
import { TASK_ACTIONS } from '../core/work/requests.ts';
import type { RunOptions } from '../core/work/run-options.ts';
import { RUN_ACTIONS, type RunPlan } from '../core/work/run-requests.ts';
import type { Run } from '../core/work/run.ts';
import type { Task } from '../core/work/task.ts';

interface Call<Argument, Result> {
  argument: z.ZodType<Argument>;
  /** It only carries the type, since a client trusts what its own release answers. */
  result?: Result;
}

const takes = <Argument>(argument: z.ZodType<Argument>) => ({ returns: <Result>(): Call<Argument, Result> => ({ argument }) });

const target = z.object({ target: z.string() });
const caller = z.object({ env: z.record(z.string(), z.string()), socket: z.string() });
const metadata = z.record(z.string(), z.unknown()).optional();
const message = z.object({ id: z.string() });
const shellCommand = z.string().max(10_000);
const preparation = { copy: z.array(z.string().min(1)).optional(), setup: shellCommand.optional() };
export const shortText = z.string().min(1).max(300);
/** The settings of a task that any caller may choose. A check's command is not among them. */
export const openTaskSettings = z.object({
  to: shortText.optional(),
  after: z.array(shortText).max(1000).optional(),
  maxAttempts: z.int().min(1).max(100).optional(),
  tokenBudget: z.int().min(0).optional(),
});
const taskSettings = openTaskSettings.extend({
  mayChangeTests: z.boolean().optional(),
  check: z.object({ command: shellCommand, path: z.string().optional() }).nullable().optional(),
  checkTimeoutMs: z
    .number()
    .positive()
    .max(7 * 86_400_000)
    .optional(),
});

const backlogText = z.object({ file: z.string(), text: z.string() });
const fileChoices = { items: z.enum(ITEM_KINDS).optional(), line: z.int().min(1).optional(), dryRun: z.boolean().optional() };

const count = z.int().min(0).optional();
const openings = z.object({
  network: z.boolean(),
  writable: z.array(z.string()),
  readable: z.array(z.string()),
  keptVariables: z.array(z.string().regex(/^\w+$/)),
});

const runRequest = caller.extend({
  ...preparation,
  cwd: z.string().optional(),
  branch: z.string().optional(),
  agents: z.int().min(1).optional(),
  clis: z.array(z.string()).min(1).optional(),
  model: z.string().optional(),
  allow: z.array(z.string()).optional(),
  sandbox: z.union([z.literal(false), openings.partial()]).optional(),
  check: shellCommand.optional(),
  checkTimeoutMs: taskSettings.shape.checkTimeoutMs,
  reviewCli: z.string().optional(),
  reviewConfidence: z.number().min(0).max(1).optional(),
  tokenBudget: count,
  endsAt: z.number().optional(),
  endsAfterMs: z.number().positive().optional(),
  taskTokenBudget: count,
  taskTimeMs: z.number().positive().optional(),
  maxAttempts: taskSettings.shape.maxAttempts,
  mayChangeTests: z.boolean().optional(),
  mayStartFailing: z.boolean().optional(),
});

export const CALLS = {
  /** Takes a look now. With `wait`, answers once it is done. */
  look: takes(z.object({ wait: z.boolean() })).returns<null>(),
  act: takes(target.extend({ action: z.enum(ACTION_NAMES), confirmed: z.boolean(), episode: z.string().optional() })).returns<
    Outcome[]
  >(),
  spawn: takes(
    caller.extend({
      ...preparation,
      mesh: z.string(),
      agent: z.string().optional(),
      cli: z.string().optional(),
      task: z.string().optional(),
      newInstance: z.boolean().optional(),
      worktree: z.boolean().optional(),
      model: z.string().optional(),
      permissionMode: z.string().optional(),
    }),
  ).returns<{ outcomes: Outcome[]; task?: string }>(),
  explain: takes(target).returns<Explanation>(),
  history: takes(target).returns<{ id: string; transitions: TransitionView[] }>(),
  declare: takes(
    z.discriminatedUnion('kind', [
      target.extend({ kind: z.literal('agent'), session: z.string(), socket: z.string() }),
      target.extend({
        kind: z.literal('state'),
        state: z.enum(STATES),
        note: z.string().optional(),
        waitingFor: z.string().optional(),
        metadata,
      }),
      target.extend({ kind: z.literal('task'), id: z.string(), text: z.string(), metadata }),
      target.extend({ kind: z.literal('activity') }),
    ]),
  ).returns<AgentView>(),
  /** Returns the metrics in Prometheus's text format. */
  metrics: takes(z.object({})).returns<string>(),
  peek: takes(target).returns<Peek>(),
  /** Records that a person has looked at the agent's last answer. */
  markRead: takes(target).returns<null>(),
  /** Answers an agent's dialog. Only the editor calls it: no command of `tx` and no route of the port leads here. */
  answer: takes(
    target.extend({
      key: z.string().regex(/^[1-9]$/),
      prompt: z.object({
        pid: z.number(),
        subject: z.string(),
        text: z.array(z.string()),
        choices: z.array(z.object({ key: z.string(), label: z.string() })),
        // It is only compared with what the agent shows now.
        proposal: z.custom<Proposal>().optional(),
      }),
    }),
  ).returns<Outcome>(),
  /** Returns the latest messages from or to an agent. */
  mail: takes(target).returns<MessageView[]>(),
  /** Takes in a message that the caller has just written, and says what became of it. */
  intake: takes(message.extend({ awaitsTyping: z.boolean().optional() })).returns<MessageView | null>(),
  retry: takes(message).returns<MessageView>(),
  discard: takes(message).returns<MessageView>(),
  /** Makes the owner read the coordinators' requests now. */
  coordinate: takes(z.object({})).returns<null>(),
  coordinator: takes(
    caller.extend({ action: z.enum(COORDINATOR_ACTIONS), id: z.string(), heir: z.string().optional() }),
  ).returns<Outcome>(),
  /** Only these calls, and those for runs and spawning, take a shell command. The port passes none on. */
  addTask: takes(taskSettings.extend({ id: z.string().optional(), text: z.string() })).returns<TaskView>(),
  actOnTask: takes(
    taskSettings.extend({ action: z.enum(TASK_ACTIONS), id: z.string(), text: z.string().optional() }),
  ).returns<Outcome>(),
  addTaskFile: takes(taskSettings.extend({ ...backlogText.shape, ...fileChoices })).returns<FileResult>(),
  inspectTaskFile: takes(backlogText).returns<FileResult | null>(),
  /** This call and the next two know only the ledger's tasks. `task-lookup.ts` adds those of the archive. */
  tasks: takes(z.object({})).returns<TaskView[]>(),
  task: takes(z.object({ id: z.string(), measure: z.boolean() })).returns<TaskDetails | null>(),
  tasksSince: takes(z.object({ since: z.number() })).returns<TaskDetails[]>(),
  /** Returns the commands of the workspace's config, which run only once they are approved. */
  checkCommands: takes(z.object({})).returns<{ command: string; approved: boolean }[]>(),
  approveCommands: takes(z.object({ commands: z.array(z.string()) })).returns<null>(),
  planRun: takes(runRequest).returns<RunPlan>(),
  planRunWithFile: takes(runRequest.extend({ backlog: backlogText.extend({ items: fileChoices.items }) })).returns<RunPlan>(),
  startRun: takes(runRequest).returns<{ id: string; plan: RunPlan }>(),
  /** Returns the options of the last run that started, with its end moved to the future. */
  rememberedRunOptions: takes(z.object({})).returns<RunOptions | null>(),
  /** Returns the ledger's run and tasks. Landing itself is done by the client, which has the person's terminal and keys. */
  recordsForLanding: takes(z.object({})).returns<{ run?: Run; tasks: Task[] }>(),
  /** Returns what to tell the person. */
  actOnRun: takes(z.object({ action: z.enum(RUN_ACTIONS) })).returns<string>(),
  /** Lists the worktrees and branches that agents have left, and removes the named ones if they are finished. */
  clean: takes(z.object({ remove: z.array(z.string()) })).returns<Leftover[]>(),
  /** Asks a background owner to make way. */
  yield: takes(z.object({})).returns<boolean>(),
};

export type Calls = {
  [Name in keyof typeof CALLS]: (typeof CALLS)[Name] extends Call<infer Argument, infer Result>
    ? (request: Argument) => Promise<Result>
    : never;
};
