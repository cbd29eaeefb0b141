// Simulated agents that coordinate, fix files and review. An agent's name decides its part, and it learns everything
// else from its prompts and from `tx`, as a model would.
import { execFile } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { simulate } from '../../src/demo/simulator.ts';

const name = process.env.TX_AGENT?.split('/')[1] ?? '';
const note = (line) => appendFileSync('journal.txt', `${line}\n`);
const whole = (prompt) =>
  /in full at (\S+) first/.test(prompt) ? readFileSync(/in full at (\S+) first/.exec(prompt)[1], 'utf8') : prompt;

/** Every other file is wrong at first, and every tenth also after its first retry. */
function attempt(file, number) {
  const index = Number(/\d+/.exec(file)[0]);
  mkdirSync('out', { recursive: true });
  const wrong = (number === 0 && index % 2 === 0) || (number === 1 && index % 10 === 0);
  writeFileSync(file, wrong ? `helo wrld ${number}\n` : 'hello world\n');
}

async function coordinate({ prompt, tx }) {
  const files = /Write (\d+) files/.exec(prompt)?.[1] ?? 0;
  for (let index = 1; index <= files; index += 1) attempt(`out/${name}-${index}.txt`, 0);
  for (;;) {
    // `early` ends its turn whenever it has nothing in hand.
    const { event, requests } = JSON.parse(await tx('coord', 'wait', '--for', name === 'early' ? '0' : '2'));
    if (event === 'complete') return tx('done', 'All of my files are right.');
    if (event === 'again' && name === 'early') return 'I think that is all.';
    if (event !== 'retry') continue;
    for (const { file, attempt: number } of requests) note(`${name} took ${file} ${number}`);
    // The test kills it here, with requests in hand.
    if (name === 'doomed' && !existsSync('doomed.txt')) await delay(600_000, writeFileSync('doomed.txt', ''));
    await tx('coord', 'spawn');
  }
}

/** The scores that it is to give, one for each task, are in its own file. */
function score({ prompt, tx }) {
  const text = whole(prompt);
  const [next, ...rest] = JSON.parse(readFileSync(`${name}.json`, 'utf8'));
  writeFileSync(`${name}.json`, JSON.stringify(rest));
  note(`${name}: ${JSON.stringify(text)}`);
  return tx('done', typeof next === 'number' ? '--confidence' : '--status', String(next), `${name} says ${next}`);
}

async function fix({ prompt, tx }) {
  const [, file, number] = /Fix (\S+)\. This is attempt (\d+)/.exec(prompt);
  if (file.includes('hopeless')) return tx('done', '--status', 'blocked', 'It cannot be done.');
  attempt(file, Number(number));
  note(`${name} fixed ${file} ${number}`);
  return tx('done', 'Fixed.');
}

simulate(async ({ prompt, signal, tool }) => {
  const run = (args) => new Promise((resolve) => execFile('tx', args, { signal }, (_error, stdout) => resolve(stdout)));
  const turn = { prompt, tx: (...args) => tool(`tx ${args.join(' ')}`, () => run(args)) };
  if (/-retry-\d+$/.test(name)) return fix(turn);
  if (existsSync(`${name}.json`)) return score(turn);
  return ['early', 'doomed', 'lead'].includes(name) ? coordinate(turn) : 'OK';
});
