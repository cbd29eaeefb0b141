// A simulated agent: `node stand-in.js` with TX_STAND_IN=claude or codex. It draws a composer, takes pastes and
// writes that CLI's log, so the real supervisor cannot tell it from the real thing. It runs nothing but `tx done`.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { claudeDialect, codexDialect, type Phase } from './dialects.ts';
import { perform } from './parts.ts';

const cli = process.env.TX_STAND_IN === 'codex' ? 'codex' : 'claude';
const dialect = cli === 'codex' ? codexDialect() : claudeDialect();
const name = process.env.TX_AGENT?.split('/')[1] ?? '';
const history: string[] = [];
let phase: Phase = 'idle';
let [draft, command, turnStartedAt] = ['', '', 0];
let turn: AbortController | undefined;
let approve = (): void => {};

function draw(): void {
  const { columns, rows } = process.stdout;
  const { lines, escapes } = dialect.show(phase, Math.floor((Date.now() - turnStartedAt) / 1000), command);
  const wrap = (text: string): string[] =>
    text.split('\n').flatMap((part) => part.match(new RegExp(`.{1,${columns - 3}}`, 'g')) ?? ['']);
  const typed = wrap(draft).map((part, index) => `${index === 0 ? dialect.sign : ' '} ${part}`);
  const composer = phase === 'asking' ? [] : ['─'.repeat(columns), ...typed, '─'.repeat(columns)];
  const past = history.slice(-rows).flatMap((entry) => wrap(entry).map((part, index) => (index === 0 ? part : `  ${part}`)));
  const screen = [`  A simulated ${cli} agent. No model is behind it.`, '', ...past, ...lines, ...composer].slice(-rows);
  const cursor = `\x1b[${screen.length - 1};${(typed.at(-1)?.length ?? 2) + 1}H`;
  process.stdout.write(`\x1b[H\x1b[J${screen.join('\r\n')}${cursor}${escapes}`);
}

function enter(next: Phase): void {
  phase = next;
  draw();
}

async function work(prompt: string, signal: AbortSignal): Promise<string> {
  const { steps, answer, reports } = perform(name, prompt);
  for (const step of steps) {
    const id = `call_${randomUUID()}`;
    dialect.call(id, (command = step.command));
    if (step.asks) {
      enter('asking');
      await new Promise<void>((resolve, reject) => ((approve = resolve), signal.addEventListener('abort', reject)));
    }
    history.push(`  $ ${command}`);
    enter('busy');
    await delay(step.ms, undefined, { signal });
    dialect.result(id, `ok ${Date.now()}`);
  }
  const task = /done --task ([\w-]+)/.exec(prompt)?.[1];
  if (reports && task) await new Promise((resolve) => execFile('tx', ['done', '--task', task, answer], resolve));
  return answer;
}

async function submit(): Promise<void> {
  const prompt = draft.trim();
  draft = '';
  if (prompt === '/exit') return quit();
  if (prompt === '/clear') return void (dialect.begin(undefined), (history.length = 0));
  dialect.prompt(prompt);
  history.push(`${dialect.sign} ${prompt}`);
  [turn, turnStartedAt] = [new AbortController(), Date.now()];
  enter('busy');
  const ticker = setInterval(draw, 1000);
  const answer = await work(prompt, turn.signal).catch(() => undefined);
  clearInterval(ticker);
  dialect.end(answer);
  history.push(answer === undefined ? '■ Conversation interrupted' : `• ${answer}`);
  enter('idle');
}

function quit(): void {
  dialect.exit();
  process.stdout.write('\x1b[?1049l');
  process.exit(0);
}

function press(key: string): void {
  if (key === '\x03') quit();
  else if (key === '\x1b' || (phase === 'asking' && key === '2')) turn?.abort();
  else if (phase === 'asking') return /^[\r1y]$/.test(key) ? approve() : undefined;
  else if (key === '\r' || key === dialect.submitKey) return phase === 'idle' && draft.trim() ? void submit() : undefined;
  else if (key === '\x7f' || key === '\x15') draft = key === '\x7f' ? draft.slice(0, -1) : '';
  else if (key >= ' ') draft += key;
}

let unread = '';
function read(input: string): void {
  unread += input;
  for (;;) {
    const [token, pasted] = /^(?:\x1b\[200~(.*?)\x1b\[201~|(?!\x1b\[2)(?:\x1b\[[\d;]*[A-Za-z~]|.))/su.exec(unread) ?? [];
    if (token === undefined) return draw();
    unread = unread.slice(token.length);
    if (pasted === undefined) press(token);
    else if (phase !== 'asking') draft += pasted;
  }
}

const resumeAt = process.argv.findIndex((word) => word === '--resume' || word === 'resume');
if (!dialect.begin(resumeAt < 0 ? undefined : process.argv[resumeAt + 1])) {
  console.error('No such conversation.');
  process.exit(1);
}
process.title = cli;
process.on('SIGHUP', quit).stdout.on('resize', draw).write('\x1b[?1049h\x1b[?2004h');
process.stdin.setRawMode(true).setEncoding('utf8').on('data', read).on('end', quit);
draw();
