// Hundreds of stand-in agents that cost little themselves: each pane runs `cat` under the name `claude`, and this
// process writes their status files, logs and screens as Claude Code would.
import { randomUUID } from 'node:crypto';
import { appendFileSync, copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectFolder } from '../../src/agents/claude/files.ts';
import { which } from '../setup.mjs';

const TURN_STEPS = 20;

class Extra {
  sessionId = randomUUID();
  #steps = 0;

  constructor(world, [session, pid, tty]) {
    const home = join(world.stage.home, '.claude');
    Object.assign(this, { id: `${session}/claude`, tty, cwd: world.root, statusPath: join(home, 'sessions', `${pid}.json`) });
    this.log = join(projectFolder(home, world.root), `${this.sessionId}.jsonl`);
    for (const folder of [join(home, 'sessions'), projectFolder(home, world.root)]) mkdirSync(folder, { recursive: true });
    this.begin();
    this.end();
  }

  record(record) {
    appendFileSync(
      this.log,
      `${JSON.stringify({ timestamp: new Date().toISOString(), sessionId: this.sessionId, version: '2.1.358', ...record })}\n`,
    );
  }

  begin() {
    this.record({ type: 'user', origin: { kind: 'human' }, message: { role: 'user', content: 'Carry on' } });
    this.#status('busy');
  }

  end() {
    this.#say({ type: 'text', text: 'Done.' }, 'end_turn');
    this.record({ type: 'system', subtype: 'turn_duration' });
    this.#status('idle');
  }

  /** A second of work: one tool call with a result of 2 KB, and a repaint. A turn has twenty, and then a pause of two. */
  work(resultBytes = 2000) {
    const [step, id] = [(this.#steps += 1) % (TURN_STEPS + 2), randomUUID()];
    if (step === 1) this.begin();
    if (step === TURN_STEPS + 1) this.end();
    if (step === 0 || step > TURN_STEPS) return;
    this.#say({ type: 'tool_use', id, name: 'Bash', input: { command: `make part-${this.#steps}` } }, 'tool_use');
    this.record({
      type: 'user',
      message: { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: 'x'.repeat(resultBytes) }] },
    });
    writeFileSync(this.tty, `\r✻ Working… (${step}s · esc to interrupt)`);
  }

  #say(block, stop_reason) {
    const usage = { input_tokens: 1000 + this.#steps, output_tokens: 40 };
    this.record({
      type: 'assistant',
      message: { id: randomUUID(), role: 'assistant', model: 'simulated', content: [block], stop_reason, usage },
    });
  }

  #status(status) {
    const { sessionId, cwd } = this;
    writeFileSync(
      this.statusPath,
      JSON.stringify({ sessionId, cwd, status, statusUpdatedAt: Date.now(), promptedAt: Date.now() }),
    );
  }
}

/** Starts `count` agents, of which a fifth work until `stop` is called. */
export async function crowd(world, count) {
  const program = join(world.stage.root, 'extras', 'claude');
  mkdirSync(join(program, '..'));
  copyFileSync(which('cat'), program);
  const agents = [];
  const format = ['-P', '-F', '#{session_name} #{pane_pid} #{pane_tty}'];
  while (agents.length < count) {
    const names = Array.from({ length: Math.min(25, count - agents.length) }, (_, index) => `s${agents.length + index}`);
    const args = names.flatMap((name) => [
      'new-session',
      '-d',
      ...format,
      '-s',
      name,
      '-c',
      world.root,
      '--',
      program,
      '-u',
      ';',
    ]);
    for (const line of (await world.stage.tmux(...args.slice(0, -1))).trim().split('\n'))
      agents.push(new Extra(world, line.split(' ')));
  }
  const busy = agents.filter((_, index) => index % 5 === 0);
  let tick = 0;
  const timer = setInterval(
    () => busy.filter((_, index) => index % 20 === tick % 20).forEach((agent) => agent.work()) ?? (tick += 1),
    50,
  );
  return { busy, idle: agents.filter((agent) => !busy.includes(agent)), stop: () => clearInterval(timer) };
}
