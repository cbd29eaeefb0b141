// The demo's agent: `node stand-in.js` with TX_STAND_IN=claude or codex. It runs nothing but `tx done`.
import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { planTurn } from './turn-plans.ts';
import { simulate } from './simulator.ts';

simulate(async ({ prompt, signal, tool }) => {
  const { steps, answer, reports } = planTurn(process.env.TX_AGENT?.split('/')[1] ?? '', prompt, process.env.TX_STAND_IN_PROMPT);
  for (const { command, ms, asks } of steps) await tool(command, () => delay(ms, `ok ${Date.now()}`, { signal }), asks);
  const task = /done --task ([\w-]+)/.exec(prompt)?.[1];
  if (reports && task) await new Promise((resolve) => execFile('tx', ['done', '--task', task, answer], resolve));
  return answer;
});
