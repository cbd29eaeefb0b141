// The real loop for tasks and runs in the test's own process, on real git, with fake agents and a virtual clock.
import { decide } from '../../src/actions/deciding.ts';
import { RunActions } from '../../src/actions/run-actions.ts';
import { coordinationContext } from '../../src/coordination/context.ts';
import { SETTLE_MS } from '../../src/core/agent/judge.ts';
import { deliveryText } from '../../src/core/messages/prompts.ts';
import { tellAgent } from '../../src/core/messages/queueing.ts';
import { runView } from '../../src/core/views/run-view.ts';
import { taskDetails } from '../../src/core/views/tasks.ts';
import { jobsOf } from '../../src/core/work/jobs.ts';
import { acceptMessage, markArrived } from '../../src/core/work/protocol.ts';
import { planTask } from '../../src/core/work/requests.ts';
import { DEFAULT_RUN } from '../../src/core/work/run.ts';
import { buildRuntime } from '../../src/host/build-runtime.ts';
import { LandedWork } from '../../src/work/landed-work.ts';
import { Measurer } from '../../src/work/measuring.ts';
import { beginningOf } from '../../src/work/planning.ts';
import { WorkLoop } from '../../src/work/work-loop.ts';
import { clean } from '../../src/worktrees/cleaning.ts';
import { anAgent, LAUNCH, openLedger } from './fixtures.mjs';
import { GitProject } from './git-project.mjs';
import { until } from './until.mjs';

/** It fails on a file that says "bad", and when both `left.txt` and `right.txt` are there. */
const CHECK_SCRIPT = `if grep -qs bad ./*.txt; then echo "a file is bad"; exit 1; fi
if [ -f left.txt ] && [ -f right.txt ]; then echo "left and right clash"; exit 1; fi
`;
export const WORK = 'echo "$NAME" > "$NAME.txt"';
/** A turn reports its task as done, unless it prints this. A number that it prints is its confidence. */
export const SILENT = 'echo silent';

export class LoopProject extends GitProject {
  now = Date.parse('2026-01-01T22:00:00Z');
  /** The shell scripts of each agent's turns, by its name. The last one is repeated. */
  turns = {};
  /** What each agent has been sent, by its name. */
  heard = {};
  /** A turn waits until the task with this id is done. */
  waitsFor = {};
  /** It hears each line of the log, and may call `kill`. */
  onLog = () => {};
  /** How often the start of an agent is still to fail, by its name. */
  failingStarts = {};
  /** These are called when the test is over. */
  afterwards = [];
  #owner;

  static each() {
    beforeEach(function () {
      this.project = new LoopProject();
      this.project.commit({ 'check.sh': CHECK_SCRIPT, 'shared.txt': 'one\n' });
      this.project.supervise();
    });
    afterEach(function () {
      return this.project.close();
    });
  }

  get records() {
    return this.#owner.runtime.records;
  }

  /** Starts a supervisor, which knows only what the ledger has. */
  supervise() {
    const owner = { isAlive: true, awakeSince: this.now };
    const log = (_level, _component, line) => owner.isAlive && this.onLog(line);
    const real = buildRuntime(this.workspace, openLedger(this.workspace), log, () => owner.isAlive);
    const runtime = { ...real, messageContext: () => ({ ...real.messageContext(), now: this.now }) };
    const { records } = runtime;
    runtime.config.refresh();
    const context = () => coordinationContext(runtime);
    const done = async () => {};
    const session = { environmentOf: async () => this.env, follow() {}, remember() {}, open: done, close: done, idle: done };
    const folderOf = (agent) => agent.launch.cwd;
    const workLoop = new WorkLoop({
      ...runtime,
      context,
      session,
      folderOf,
      measurer: new Measurer({ ...runtime, folderOf }),
      environmentOf: async () => this.env,
      startAgent: async (id, { agent, cli, own }) => {
        this.failingStarts[agent] = (this.failingStarts[agent] ?? 0) - 1;
        if (this.failingStarts[agent] >= 0) throw new Error('It is not installed.');
        records.putAgent(anAgent(id, { cli, launch: { ...LAUNCH, cwd: own.cwd } }));
      },
      stopAgent: async (agent) => records.putAgent({ ...agent, state: 'killed', ended: 'stopped' }),
      observed: () => ({ awakeSince: owner.awakeSince, detailOf() {}, isDiskFull: () => false }),
    });
    this.#owner = Object.assign(owner, {
      runtime,
      context,
      workLoop,
      landed: new LandedWork({ ...runtime, events: { on() {} } }),
      runs: new RunActions({ ...runtime, workLoop, session, context }),
    });
  }

  /** Nothing more is stored. The next wait starts another supervisor. */
  kill() {
    this.#owner.isAlive = false;
  }

  async close() {
    this.kill();
    await this.#owner.workLoop.stop();
    for (const each of this.afterwards) each();
    await super.close();
  }

  configure(config) {
    this.write({ '.tx/config.json': JSON.stringify(config) });
    this.#owner.runtime.config.refresh();
  }

  add(id, settings = {}) {
    this.records.putTask(planTask(this.#owner.context(), { id, text: `Do ${id}`, ...settings }, `Do ${id}`));
    this.#owner.runtime.ledger.store();
  }

  /** Does what a person asks of a task, such as `retryTask`. */
  act(request, id, settings = {}) {
    request(this.#owner.context(), this.records.task(id), settings);
  }

  /** Accepts, rejects, restores or revises a task, and stores that. A person who gets no answer asks the next supervisor. */
  async decide(decision, id, settings) {
    const { runtime } = this.#owner;
    const { text } = await decide(runtime, decision, id, settings);
    if (runtime.ledger.store()) return text;
    await this.until(() => true, 'the next supervisor');
    return this.decide(decision, id, settings);
  }

  /** Returns the commits of a branch at which the check fails. */
  failingCommits(branch = 'night') {
    const script = `for commit in $(git rev-list ${branch}); do
      folder=$(mktemp -d "$HOME/commit-XXXXXX"); git archive $commit | tar -x -C "$folder"
      (cd "$folder"; sh check.sh >/dev/null 2>&1) || echo $commit; done`;
    return this.sh(script).split('\n').filter(Boolean);
  }

  tell(agent, text) {
    tellAgent(this.#owner.context(), agent, text);
  }

  actOnRun(action) {
    return this.#owner.runs.act(action);
  }

  async start({ check = 'sh check.sh', options, ...given } = {}) {
    const defaults = { ...DEFAULT_RUN, branch: 'night', clis: ['claude'], allow: [], copy: [] };
    const settings = { ...defaults, check: { command: check, source: 'person' }, ...given };
    const author = { name: 'Test', email: 'test@example.invalid' };
    const head = this.sh('git rev-parse HEAD');
    const beginning = await beginningOf(await this.repository(), this.#owner.runtime, settings.branch, head);
    this.#owner.runs.plan = async () => ({ settings, author, ...beginning });
    return (await this.#owner.runs.start({ ...options, env: this.env, socket: '' })).id;
  }

  async runToEnd(settings) {
    const id = await this.start(settings);
    await this.untilEnded();
    return id;
  }

  untilEnded() {
    return this.until(() => this.records.run().isArchived, 'the run to end');
  }

  untilStatus(id, status) {
    return this.until(() => this.task(id).status === status, `${id} to be ${status}`);
  }

  /** The clock moves only while no job is due, so that no result depends on how fast git is. */
  until(isReached, what) {
    return until(
      async () => {
        if (!this.#owner.isAlive) {
          await this.#owner.workLoop.stop();
          this.supervise();
        }
        const { runtime } = this.#owner;
        runtime.events.emit('looked');
        for (const agent of this.records.agents()) this.#playTurn(agent);
        if (runtime.ledger.store() && isReached()) return true;
        if (!jobsOf(this.records).some(({ dueAt }) => dueAt <= this.now)) this.now += SETTLE_MS;
        return false;
      },
      () => `${what}: ${JSON.stringify([this.run(), jobsOf(this.records), this.#owner.runtime.problems.notices()])}`,
      200_000,
    );
  }

  #playTurn({ id, name, ended, launch, task }) {
    const delivery = this.records.pendingFor(id).find(({ opensTask }) => !(opensTask && task));
    const awaited = this.waitsFor[name];
    if (ended || !delivery || (awaited && this.task(awaited).status !== 'done')) return;
    const context = this.#owner.context();
    markArrived(this.records, delivery, 'delivered', this.now);
    const held = this.records.task(this.records.agent(id).task?.id);
    if (!held) return;
    (this.heard[name] ??= []).push(deliveryText(delivery, context.paths));
    const turns = this.turns[name] ?? [WORK];
    const number = this.records.task(held.parent ?? held.id).attempts.length;
    const said = this.sh(turns[number - 1] ?? turns.at(-1), launch.cwd, { ...this.env, NAME: name });
    if (said === 'silent') return;
    const report = { id: `m${this.records.nextSequence()}`, from: id, type: 'task-complete', headline: 'Done', vouched: false };
    acceptMessage(context, { ...report, body: said || 'Done', confidence: Number.parseFloat(said) || undefined });
  }

  task(id) {
    return taskDetails(this.records.task(id), '', this.workspace.messages);
  }

  run() {
    return this.records.run() && runView(this.records.run(), this.records.tasks());
  }

  /** What the report, the list of runs and a landing need of a client. */
  get client() {
    const { landed, runs } = this.#owner;
    const calls = {
      task: () => null,
      recordsForLanding: () => runs.forLanding(),
      rememberedRunOptions: () => runs.rememberedOptions(),
      clean: async ({ remove }) => clean(await this.repository(), () => [], remove),
    };
    const call = async (name, argument) => {
      await landed.refresh();
      return calls[name] ? calls[name](argument) : this.records.tasks().map(({ id }) => this.task(id));
    };
    return { workspace: this.workspace, state: async () => ({ run: this.run() }), call };
  }

  /** Returns the ids of the tasks on a branch, oldest first. */
  merged(branch = 'night') {
    return this.sh(`git log --reverse --format='%(trailers:key=Tx-Task,valueonly)' ${branch}`).split('\n').filter(Boolean);
  }

  branches() {
    return this.sh("git branch --format='%(refname:short)'").split('\n');
  }
}
