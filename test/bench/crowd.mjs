// Hundreds of stand-in agents in real tmux, half of them Claude Code and half Codex.
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { which } from '../setup.mjs';
import { ClaudeExtra, CodexExtra } from './extras.mjs';

/** tmux refuses a long command line. */
const PANES_PER_CALL = 20;
const TICKS_PER_SECOND = 20;

export class Crowd {
  busy = [];
  idle = [];
  #made = 0;
  #tick = 0;
  #timer = setInterval(() => this.#work(), 1000 / TICKS_PER_SECOND);

  constructor(world) {
    this.world = world;
    this.programs = join(world.stage.root, 'extras');
    mkdirSync(this.programs);
    for (const name of ['claude', 'codex']) copyFileSync(which('cat'), join(this.programs, name));
  }

  /** Starts `count` agents, of which a fifth work until `stop` is called. */
  static async of(world, count) {
    const crowd = new Crowd(world);
    await crowd.growTo(count);
    return crowd;
  }

  async growTo(count) {
    for (let left = count - this.busy.length - this.idle.length; left > 0; left -= PANES_PER_CALL)
      await this.#add(Math.min(left, PANES_PER_CALL));
  }

  async #add(count) {
    const { world } = this;
    const numbers = Array.from({ length: count }, () => this.#made++);
    const agents = numbers.map((number) => new (number % 2 ? CodexExtra : ClaudeExtra)(world, `s${number}`, number));
    const start = (agent) => ['new-session', '-dP', '-F', '#{pane_pid} #{pane_tty}', '-s', agent.session, '-c', world.root];
    const args = agents.flatMap((agent) => [...start(agent), '--', ...agent.argv(this.programs), ';']);
    const lines = (await world.stage.tmux(...args.slice(0, -1))).trim().split('\n');
    for (const [index, agent] of agents.entries()) {
      agent.arrive(...lines[index].split(' '));
      (numbers[index] % 5 === 0 ? this.busy : this.idle).push(agent);
    }
  }

  /** Takes the agent that has been there longest out of the crowd, for the caller to end. */
  dismiss() {
    const number = ({ session }) => Number(session.slice(1));
    return (number(this.busy[0]) < number(this.idle[0]) ? this.busy : this.idle).shift();
  }

  stop() {
    clearInterval(this.#timer);
  }

  #work() {
    const tick = this.#tick++ % TICKS_PER_SECOND;
    for (const [index, agent] of this.busy.entries()) if (index % TICKS_PER_SECOND === tick) agent.work();
  }
}
