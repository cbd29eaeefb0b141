import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { World } from '../support/world.mjs';
import { commonScenarios } from './scenarios/common.mjs';
import { sleep } from './stage.mjs';
import { score } from './truth.mjs';

const SAMPLE_S = 0.1;

/** Only these CLIs have scenarios of their own, beside those that all have. */
const WITH_OWN_SCENARIOS = ['claude', 'codex'];

export async function scenariosOf(name) {
  const own = WITH_OWN_SCENARIOS.includes(name) ? (await import(`./scenarios/${name}.mjs`)).default : {};
  return { ...commonScenarios(name), ...own };
}

/** Plays one scenario on a real CLI that was started by hand and has no task, under a real `tx serve`. */
export async function playScenario(name, scenario) {
  const { default: cli } = await import(`./clis/${name}.mjs`);
  const { options = {}, play } = (await scenariosOf(name))[scenario];
  const world = await World.open({ real: [cli] });
  const { stage } = world;
  let playing = true;
  try {
    options.prepare?.(stage);
    const root = resolve(stage.project, options.cwd ?? '.');
    mkdirSync(root, { recursive: true });
    world.moveTo(root);
    await world.serve();
    const truths = [{ phase: 'starting', at: Date.now() }];
    const samples = [];
    const pane = await stage.pane('agent', cli.argv(options), options);
    const state = async () =>
      (await world.agents()).findLast(({ sessionName }) => sessionName !== 'neighbour')?.state ?? 'absent';
    const sampling = (async () => {
      for (; playing; await sleep(SAMPLE_S)) samples.push({ state: await state().catch(() => 'unreachable'), at: Date.now() });
    })();
    await play({ stage, model: stage.model, pane, cli, truth: (phase) => truths.push({ phase, at: Date.now() }) });
    await sleep(2);
    playing = false;
    await sampling;
    return score(truths, samples);
  } finally {
    playing = false;
    await world.close();
  }
}
