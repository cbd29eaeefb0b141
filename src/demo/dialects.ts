// The files and screens of the two real CLIs, as far as a stand-in needs them.
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, openSync, readdirSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';

export type Phase = 'idle' | 'busy' | 'asking';

export interface Dialect {
  sign: string;
  submitKey: string;
  /** Returns false if the conversation to resume does not exist. */
  begin(resume: string | undefined): boolean;
  prompt(text: string): void;
  call(id: string, command: string): void;
  result(id: string, output: string): void;
  end(answer: string | undefined): void;
  /** Publishes the phase, and returns what to add to the screen for it. */
  show(phase: Phase, seconds: number, command: string): { lines: string[]; escapes: string };
  exit(): void;
}

const home = process.env.HOME ?? '/';
const line = (record: object): string => `${JSON.stringify({ timestamp: new Date().toISOString(), ...record })}\n`;

/** Makes the folder that a file goes in, and returns the file's path. */
function makeParent(path: string): string {
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

export function claudeDialect(): Dialect {
  const statusPath = makeParent(join(home, '.claude/sessions', `${process.pid}.json`));
  const startedAt = Date.now();
  let sessionId = '';
  let published = '';
  let promptedAt = 0;
  const logPath = (): string => join(home, '.claude/projects', process.cwd().replace(/[^A-Za-z0-9]/g, '-'), `${sessionId}.jsonl`);
  const log = (record: object): void =>
    appendFileSync(makeParent(logPath()), line({ sessionId, version: '2.1.358', isSidechain: false, ...record }));
  const assistant = (block: object, stop_reason: string): void => {
    const usage = { input_tokens: 1200 + Math.round((Date.now() - startedAt) / 20), output_tokens: 40 };
    log({
      type: 'assistant',
      message: { id: `msg_${randomUUID()}`, role: 'assistant', model: 'simulated', content: [block], stop_reason, usage },
    });
  };
  const user = (content: unknown, extra = {}): void => log({ type: 'user', message: { role: 'user', content }, ...extra });
  return {
    sign: '❯',
    submitKey: '\r',
    begin(resume) {
      sessionId = resume ?? randomUUID();
      return resume === undefined || existsSync(logPath());
    },
    prompt(text) {
      promptedAt = Date.now();
      user(text, { origin: { kind: 'human' } });
    },
    call: (id, command) => assistant({ type: 'tool_use', id, name: 'Bash', input: { command } }, 'tool_use'),
    result: (id, content) => user([{ type: 'tool_result', tool_use_id: id, content }]),
    end(text) {
      if (text === undefined) return user([{ type: 'text', text: '[Request interrupted by user]' }]);
      assistant({ type: 'text', text }, 'end_turn');
      log({ type: 'system', subtype: 'turn_duration' });
    },
    show(phase, seconds, command) {
      const status = phase === 'asking' ? { status: 'waiting', waitingFor: 'permission prompt' } : { status: phase };
      const record = {
        pid: process.pid,
        sessionId,
        cwd: process.cwd(),
        startedAt,
        promptedAt,
        statusUpdatedAt: Date.now(),
        ...status,
      };
      if (published !== phase + sessionId) writeFileSync(statusPath, JSON.stringify(record));
      published = phase + sessionId;
      const dialog = [
        '─'.repeat(40),
        ' Bash command',
        '╌'.repeat(40),
        ` ${command}`,
        '╌'.repeat(40),
        ' Do you want to proceed?',
        ' ❯ 1. Yes',
        '   2. No',
      ];
      return {
        lines: { idle: [], busy: [`✻ Working… (${seconds}s · esc to interrupt)`], asking: dialog }[phase],
        escapes: '\x1b[?25l',
      };
    },
    exit: () => rmSync(statusPath, { force: true }),
  };
}

export function codexDialect(): Dialect {
  const sessions = join(home, '.codex/sessions');
  let thread = '';
  let path = '';
  let tokens = 0;
  let file: number | undefined;
  function log(type: string, payload: object): void {
    if (file === undefined) {
      file = openSync(makeParent(path), 'a');
      log('session_meta', { id: thread, cwd: process.cwd(), cli_version: '0.177.3', thread_source: 'user' });
    }
    writeSync(file, line({ type, payload }));
  }
  return {
    sign: '›',
    submitKey: '\t',
    begin(resume) {
      const now = new Date();
      const time = now.getTime().toString(16).padStart(12, '0');
      thread = resume ?? `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
      const day = [now.getFullYear(), now.getMonth() + 1, now.getDate()].map((part) => String(part).padStart(2, '0'));
      const names = resume && existsSync(sessions) ? readdirSync(sessions, { recursive: true, encoding: 'utf8' }) : [];
      const old = names.find((name) => name.endsWith(`${thread}.jsonl`));
      path = join(
        sessions,
        old ?? join(...day, `rollout-${now.toISOString().slice(0, 19).replaceAll(':', '-')}-${thread}.jsonl`),
      );
      file = old === undefined ? undefined : openSync(path, 'a');
      openSync(makeParent(join(home, '.codex/thread-writer-locks', `${thread}.lock`)), 'w');
      return resume === undefined || old !== undefined;
    },
    prompt(text) {
      log('event_msg', { type: 'task_started' });
      log('turn_context', { model: 'simulated' });
      log('event_msg', { type: 'item_completed', item: { type: 'UserMessage', content: [{ type: 'text', text }] } });
    },
    call: (call_id, cmd) =>
      log('response_item', { type: 'function_call', call_id, name: 'exec_command', arguments: JSON.stringify({ cmd }) }),
    result(call_id, output) {
      log('response_item', { type: 'function_call_output', call_id, output });
      tokens += 4000;
      const usage = { input_tokens: tokens, output_tokens: 40, total_tokens: tokens + 40 };
      log('event_msg', {
        type: 'token_count',
        info: { total_token_usage: usage, last_token_usage: usage, model_context_window: 258_400 },
      });
    },
    end: (text) =>
      log(
        'event_msg',
        text === undefined
          ? { type: 'turn_aborted', reason: 'interrupted' }
          : { type: 'task_complete', last_agent_message: text },
      ),
    show(phase, seconds, command) {
      const title = { idle: 'Ready', busy: '⠴ Working', asking: '[ ! ] Action Required' }[phase];
      const dialog = [
        '  Would you like to run the following command?',
        `  $ ${command}`,
        '› 1. Yes, proceed (y)',
        '  2. No (esc)',
      ];
      const escapes = `\x1b]2;${title} | ${thread.slice(0, 29)}...\x07\x1b[?25${phase === 'asking' ? 'l' : 'h'}`;
      return { lines: { idle: [], busy: [`• Working (${seconds}s • esc to interrupt)`], asking: dialog }[phase], escapes };
    },
    exit: () => {},
  };
}
