// Simulates an agent, for the CLI that TX_STAND_IN names. It draws a composer, takes pastes and writes
// that CLI's log, so the real supervisor cannot tell it from the real thing.
import { randomUUID } from 'node:crypto';
import { claudeDialect, codexDialect, type Phase } from './dialects.ts';

/** Plays one turn, and resolves with its answer. */
export type PlayTurn = (turn: { prompt: string; signal: AbortSignal; tool: typeof tool }) => Promise<string>;

const cli = process.env.TX_STAND_IN === 'codex' ? 'codex' : 'claude';
const dialect = cli === 'codex' ? codexDialect() : claudeDialect();
const history: string[] = [];
let phase: Phase = 'idle';
let draft = '';
let command = '';
let turnStartedAt = 0;
let turn: AbortController | undefined;
let approve = (): void => {};
let playTurn: PlayTurn = async () => '';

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

/** Runs one tool call, and shows it in the log and on the screen. */
async function tool(what: string, run: () => Promise<string>, asks = false): Promise<string> {
  const id = `call_${randomUUID()}`;
  const signal = turn?.signal;
  signal?.throwIfAborted();
  command = what;
  dialect.call(id, command);
  if (asks) {
    enter('asking');
    await new Promise<void>((resolve, reject) => {
      approve = resolve;
      signal?.addEventListener('abort', reject);
    });
  }
  history.push(`  $ ${command}`);
  enter('busy');
  const output = await run();
  dialect.result(id, output);
  return output;
}

async function submit(): Promise<void> {
  const prompt = draft.trim();
  draft = '';
  if (prompt === '/exit') return quit();
  if (prompt === '/clear') {
    dialect.begin(undefined);
    history.length = 0;
    return;
  }
  dialect.prompt(prompt);
  history.push(`${dialect.sign} ${prompt}`);
  turn = new AbortController();
  turnStartedAt = Date.now();
  enter('busy');
  const ticker = setInterval(draw, 1000);
  const answer = await playTurn({ prompt, signal: turn.signal, tool }).catch(() => undefined);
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
  else if (phase === 'asking') {
    if (/^[\r1y]$/.test(key)) approve();
  } else if (key === '\r' || key === dialect.submitKey) {
    if (phase === 'idle' && draft.trim()) void submit();
  } else if (key === '\x7f' || key === '\x15') draft = key === '\x7f' ? draft.slice(0, -1) : '';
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

/** Takes over the terminal. A process has one terminal, and so one agent. */
export function simulate(given: PlayTurn): void {
  // A spawn asks the installed CLI which options it has.
  if (process.argv.includes('--help')) return console.log('A stand-in for an agent CLI, which takes any option.');
  playTurn = given;
  const resumeAt = process.argv.findIndex((word) => word === '--resume' || word === 'resume');
  if (!dialect.begin(resumeAt < 0 ? undefined : process.argv[resumeAt + 1])) {
    console.error('No such conversation.');
    process.exit(1);
  }
  process.title = cli;
  process.on('SIGHUP', quit).stdout.on('resize', draw).write('\x1b[?1049h\x1b[?2004h');
  process.stdin.setRawMode(true).setEncoding('utf8').on('data', read).on('end', quit);
  // This stands for what a person has typed.
  draft = process.env.TX_STAND_IN_PROMPT ?? '';
  if (draft) void submit();
  else draw();
}
