// Stand-in agents that cost little themselves: each pane runs `cat` under a CLI's name, and this process writes the logs,
// status files and screens as that CLI would.
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { projectFolder } from '../../src/adapters/claude/files.ts';
import { dayFolder } from '../../src/adapters/codex/threads.ts';

const TURN_STEPS = 20;

class Extra {
  steps;

  constructor(world, session, cli, phase) {
    Object.assign(this, { session, id: `${session}/${cli}`, home: join(world.stage.home, `.${cli}`), cwd: world.root });
    this.steps = phase;
  }

  /** Its pane has been made. It has one finished turn behind it. */
  arrive(pid, tty) {
    Object.assign(this, { pid: Number(pid), tty });
    this.begin();
    this.end();
  }

  record(record) {
    appendFileSync(this.log, `${JSON.stringify({ timestamp: new Date().toISOString(), ...record })}\n`);
  }

  /** A second of work: the last tool call's result of 2 KB, the next call, and a repaint. A turn has twenty, then a pause of two. */
  work(resultBytes = 2000) {
    const step = (this.steps += 1) % (TURN_STEPS + 2);
    if (this.openCall) this.result(this.openCall, 'x'.repeat(resultBytes));
    this.openCall = undefined;
    if (step === 0) return;
    if (step > TURN_STEPS) return this.end();
    if (!this.inTurn) this.begin();
    this.call((this.openCall = randomUUID()), `make part-${this.steps}`);
    this.draw(step);
  }

  begin() {
    this.inTurn = true;
    this.prompt();
    this.draw(0);
  }

  end() {
    this.inTurn = false;
    this.answer();
    this.draw();
  }
}

export class ClaudeExtra extends Extra {
  sessionId = randomUUID();

  constructor(world, session, phase) {
    super(world, session, 'claude', phase);
    this.log = join(projectFolder(this.home, this.cwd), `${this.sessionId}.jsonl`);
    for (const folder of [join(this.home, 'sessions'), dirname(this.log)]) mkdirSync(folder, { recursive: true });
  }

  argv = (programs) => [join(programs, 'claude'), '-u'];

  record(record) {
    super.record({ sessionId: this.sessionId, version: '2.1.358', ...record });
  }

  prompt() {
    this.record({ type: 'user', origin: { kind: 'human' }, message: { role: 'user', content: 'Carry on' } });
    this.#status('busy');
  }

  call(id, command) {
    this.#say({ type: 'tool_use', id, name: 'Bash', input: { command } }, 'tool_use');
  }

  result(tool_use_id, content) {
    this.record({ type: 'user', message: { role: 'user', content: [{ type: 'tool_result', tool_use_id, content }] } });
  }

  answer() {
    this.#say({ type: 'text', text: 'Done.' }, 'end_turn');
    this.record({ type: 'system', subtype: 'turn_duration' });
    this.#status('idle');
  }

  draw(seconds) {
    writeFileSync(this.tty, `\r\x1b[K${seconds === undefined ? '❯ ' : `✻ Working… (${seconds}s · esc to interrupt)`}`);
  }

  #say(block, stop_reason) {
    const usage = { input_tokens: 1000 + this.steps, output_tokens: 40 };
    this.record({
      type: 'assistant',
      message: { id: randomUUID(), role: 'assistant', model: 'simulated', content: [block], stop_reason, usage },
    });
  }

  #status(status) {
    const { sessionId, cwd } = this;
    writeFileSync(
      join(this.home, 'sessions', `${this.pid}.json`),
      JSON.stringify({ sessionId, cwd, status, statusUpdatedAt: Date.now(), promptedAt: Date.now() }),
    );
  }
}

export class CodexExtra extends Extra {
  thread = randomUUID();

  constructor(world, session, phase) {
    super(world, session, 'codex', phase);
    this.log = join(dayFolder(this.home, Date.now()), `rollout-2026-01-01T00-00-00-${this.thread}.jsonl`);
    mkdirSync(dirname(this.log), { recursive: true });
    this.#say('session_meta', { id: this.thread, cwd: this.cwd, cli_version: '0.177.3', thread_source: 'user' });
  }

  /** It holds its log open, as `codex --no-daemon` does. */
  argv = (programs) => ['sh', '-c', 'exec "$0" -u 3>>"$1"', join(programs, 'codex'), this.log];

  prompt() {
    this.#say('event_msg', { type: 'task_started' });
    this.#say('event_msg', { type: 'item_completed', item: { type: 'UserMessage', content: [{ type: 'text', text: 'Go' }] } });
    appendFileSync(join(this.home, 'history.jsonl'), `${JSON.stringify({ session_id: this.thread, text: 'Go' })}\n`);
  }

  call(call_id, cmd) {
    this.#say('response_item', { type: 'function_call', call_id, name: 'exec_command', arguments: JSON.stringify({ cmd }) });
  }

  result(call_id, output) {
    this.#say('response_item', { type: 'function_call_output', call_id, output });
  }

  answer() {
    this.#say('event_msg', { type: 'task_complete', last_agent_message: 'Done.' });
  }

  draw(seconds) {
    const [title, status] = seconds === undefined ? ['Ready', ''] : ['⠴ Working', `• Working (${seconds}s • esc to interrupt)`];
    writeFileSync(this.tty, `\x1b]2;${title} | ${this.thread.slice(0, 29)}...\x07\x1b[H\x1b[K${status}\r\n\r\n› `);
  }

  #say(type, payload) {
    this.record({ type, payload });
  }
}
