// Sends messages to stand-in agents in real tmux while the owner, the agents and the tmux server are killed.
// A fifth of the messages are tasks, whose check sends the first claim back.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isPending } from '../../src/core/messages/message.ts';
import { isDone, isIn, isOpen } from '../../src/core/work/task.ts';
import { readLedger } from '../../src/storage/ledger-reader.ts';
import { writeMessage } from '../../src/storage/outgoing.ts';
import { seeded } from './seeded.mjs';
import { until } from './until.mjs';
import { promptsIn } from './world.mjs';

const TASK_SHARE = 0.2;

/** Counts, from the agents' own logs, what was lost, duplicated or out of order. */
function audit(world, sent) {
  const { home } = world.stage;
  const logs = readdirSync(home, { recursive: true }).filter((path) => /^\.(claude|codex)\/.*\.jsonl$/.test(path));
  const seen = new Map(sent.map(({ id }) => [id, 0]));
  let outOfOrder = 0;
  for (const path of logs) {
    const arrived = promptsIn(join(home, path)).flatMap((prompt) => sent.find(({ id }) => prompt.includes(`[tx ${id}]`)) ?? []);
    for (const { id } of arrived) seen.set(id, seen.get(id) + 1);
    for (const type of ['task', 'update']) {
      const lane = arrived.filter((message) => message.type === type);
      outOfOrder += lane.filter(
        (message, index) => index > 0 && (message.number < lane[index - 1].number || message.to !== lane[0].to),
      ).length;
    }
  }
  const counts = [...seen.values()];
  return {
    lost: counts.filter((count) => count === 0).length,
    duplicated: counts.filter((count) => count > 1).length,
    outOfOrder,
  };
}

/** A task's check takes long enough to be cut off. It fails the first two times that it decides, as a failure is repeated once. */
const CHECK = 'sleep 0.3; echo >> seen-$TX_TASK; [ $(wc -l < seen-$TX_TASK) -gt 2 ] && touch passed-$TX_TASK';

/** Counts the tasks that did not end done, were reported on twice, or are done although their check has left no sign of passing. */
function auditTasks(world, records, ids) {
  const tasks = ids.map((id) => records.task(id));
  const reportsOn = (id) =>
    records
      .deliveries()
      .filter(({ inReplyTo, recipient, state }) => inReplyTo === id && recipient === 'user' && state === 'delivered');
  return {
    tasksLost: tasks.filter((task) => !isDone(task)).length,
    tasksDoneTwice: ids.filter((id) => reportsOn(id).length > 1).length,
    tasksDoneUnchecked: tasks.filter((task) => isDone(task) && !existsSync(join(world.root, `passed-${task.id}`))).length,
  };
}

export async function faultRun(world, { seed, messages, agents, ownerKills, agentKills, serverKills }) {
  const random = seeded(seed);
  const names = Array.from({ length: agents }, (_, index) => `a${index}`);
  world.write('.tx/config.json', { state: { activity_check_interval: 500, distraction_threshold: 5000, nudge_delay: 500 } });
  world.write('meshes/mesh-configs/m.json', { agents: names });
  for (const name of names.filter((_, index) => index % 2))
    world.write(`meshes/agents/${name}/config.json`, { options: { cli: 'codex' } });
  world.write(world.workspace.userConfig, { tasks: { check: CHECK } });
  let owner = await world.serve();
  await world.tx('spawn', 'm');

  const ledger = () => readLedger(world.workspace).records;
  const killed = { owner: 0, ownerWithPasteOpen: 0, ownerWithCheckOpen: 0, agent: 0, server: 0 };
  const FAULTS = {
    async owner() {
      // Every other kill waits for a paste whose receipt the ledger does not have yet.
      const deadline = Date.now() + (killed.owner % 2 ? random() * 700 : 2000);
      while (
        Date.now() < deadline &&
        (killed.owner % 2 ||
          !ledger()
            .agents()
            .some(({ intent }) => intent))
      )
        await delay(2);
      owner.kill('SIGKILL');
      await owner.ended;
      killed.ownerWithPasteOpen += Number(
        ledger()
          .agents()
          .some(({ intent }) => intent),
      );
      killed.ownerWithCheckOpen += Number(
        ledger()
          .tasks()
          .some((task) => isIn(task, 'verifying')),
      );
      // A finishing agent may have started a background owner meanwhile, which then has to yield.
      owner = await world.serve();
    },
    async agent() {
      const { pid } = await world.agent(
        names[(killed.agent * 7) % agents],
        (agent) => agent.pid && agent.state !== 'initializing',
      );
      process.kill(pid, 'SIGKILL');
      await world.agent(names[(killed.agent * 7) % agents], (agent) => agent.pid !== pid);
    },
    async server() {
      const oldPids = (await world.agents()).flatMap(({ pid }) => pid ?? []);
      await world.stage.tmux('kill-server');
      // An agent can be started again for a message before the last one has been seen gone.
      const remaining = async () => (await world.agents()).filter(({ pid }) => oldPids.includes(pid));
      await until(
        async () => (await remaining()).length === 0,
        async () => `all to be seen gone, but not ${JSON.stringify(await remaining())}`,
      );
      await world.tx('spawn', 'm');
    },
  };
  const plan = Object.entries({ owner: ownerKills, agent: agentKills, server: serverKills })
    .flatMap(([fault, count]) => Array.from({ length: count }, () => ({ fault, order: random() })))
    .sort((a, b) => a.order - b.order);

  const sent = [];
  for (const [index, { fault }] of plan.entries()) {
    while (sent.length < (messages * (index + 1)) / plan.length) {
      const message = {
        number: sent.length,
        to: `m/${names[Math.floor(random() * agents)]}`,
        type: random() < TASK_SHARE ? 'task' : 'update',
      };
      const id = writeMessage(world.workspace, { to: message.to, from: 'user', type: message.type }, `Number ${message.number}`, {
        byPerson: true,
      });
      sent.push({ ...message, id });
      await delay(2);
    }
    await FAULTS[fault]();
    killed[fault] += 1;
  }

  const settled = async () => {
    await delay(500);
    const records = ledger();
    return sent.every(({ id }) => records.delivery(id) && !isPending(records.delivery(id))) && !records.tasks().some(isOpen);
  };
  await until(settled, async () => `the queues to drain:\n${await world.tx('state')}`, 60_000 + messages * 300);
  const records = ledger();
  const delivered = sent.filter(({ id }) => records.delivery(id).state === 'delivered').length;
  const taskIds = sent.flatMap(({ id, type }) => (type === 'task' ? id : []));
  return { ...audit(world, sent), ...auditTasks(world, records, taskIds), delivered, tasks: taskIds.length, killed };
}
