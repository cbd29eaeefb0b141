// `npm run faults [-- SEED]`: the full fault run, of which `npm test` has a short version.
import { faultRun } from './support/fault-run.mjs';
import { World } from './support/world.mjs';

const plan = { seed: Number(process.argv[2] ?? 1), messages: 1000, agents: 20, ownerKills: 50, agentKills: 20, serverKills: 2 };
const world = await World.open();
try {
  const result = await faultRun(world, plan);
  console.log(plan, result);
  const { lost, duplicated, outOfOrder, tasksLost, tasksDoneTwice, tasksDoneUnchecked } = result;
  if (lost + duplicated + outOfOrder + tasksLost + tasksDoneTwice + tasksDoneUnchecked > 0 || result.delivered !== plan.messages)
    process.exitCode = 1;
} finally {
  await world.close();
}
