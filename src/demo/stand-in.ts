// The demo's agent: `node stand-in.js` with TX_STAND_IN=claude or codex. It runs nothing but `tx`, and writes files only in a run.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { planNightTurn, planRevision } from './night-story.ts';
import { type PlayTurn, simulate } from './simulator.ts';
import { planTurn } from './turn-plans.ts';

const NIGHT_STEP_MS = 2500;

const name = process.env.TX_AGENT?.split('/')[1] ?? '';
const tx = (...args: string[]): Promise<unknown> => new Promise((resolve) => execFile('tx', args, resolve));

const playDay: PlayTurn = async ({ prompt, signal, tool }) => {
  const { steps, answer, reports } = planTurn(name, prompt, process.env.TX_STAND_IN_PROMPT);
  for (const { command, ms, asks } of steps) await tool(command, () => delay(ms, `ok ${Date.now()}`, { signal }), asks);
  const task = /done --task ([\w-]+)/.exec(prompt)?.[1];
  if (reports && task) await tx('done', '--task', task, answer);
  return answer;
};

const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, 'utf8') : '');

const playNight: PlayTurn = async ({ prompt, signal, tool }) => {
  const {
    files = {},
    links = [],
    question,
    report = 'It is finished, and all tests pass.',
  } = planRevision(name, prompt, textOf) ?? planNightTurn(name, prompt.includes('Task from'));
  const [edited] = [...Object.keys(files), ...links];
  await tool(question ? 'grep -rn payment .' : edited ? `edit ${edited}` : 'git diff HEAD^', () =>
    delay(NIGHT_STEP_MS, 'ok', { signal }),
  );
  for (const [path, content] of Object.entries(files)) writeFileSync(path, content);
  // Keeping only the pages also resolves a conflict in the menu.
  const menu = readFileSync('menu.txt', 'utf8')
    .split('\n')
    .filter((line) => /^\w+\.html$/.test(line));
  writeFileSync('menu.txt', `${[...new Set([...menu, ...links])].join('\n')}\n`);
  await (question ? tx('msg', '--type', 'ask-human', question) : tx('done', report));
  return question ? 'I have asked you a question.' : 'It is finished.';
};

simulate(process.env.TX_STAND_IN_NIGHT ? playNight : playDay);
