// A simulated agent for runs. Each of its turns is a shell script from `~/turns.json`, by its name, and the last is repeated.
import { exec } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { simulate } from '../../src/demo/simulator.ts';

const name = process.env.TX_AGENT?.split('/')[1] ?? '';
const heard = `${process.env.HOME}/heard-${name}.jsonl`;

simulate(async ({ prompt, signal, tool }) => {
  appendFileSync(heard, `${JSON.stringify(prompt)}\n`);
  const number = readFileSync(heard, 'utf8').split('\n').length - 2;
  const turns = JSON.parse(readFileSync(`${process.env.HOME}/turns.json`, 'utf8'));
  const scripts = turns[name] ?? turns['*'] ?? ['echo "$NAME" > "$NAME.txt"; tx done'];
  const script = scripts[Math.min(number, scripts.length - 1)];
  const env = { ...process.env, NAME: name, TURN: String(number) };
  await tool(script, () => new Promise((resolve) => exec(script, { signal, env }, (_error, stdout) => resolve(stdout))));
  return 'OK.';
});
