// Makes a workspace look as it would after days of use. No supervisor may be running in it.
import { join } from 'node:path';
import { HISTORY_LIMIT } from '../../src/core/agent/agent.ts';
import { withState } from '../../src/core/messages/message.ts';
import { newDelivery } from '../../src/core/messages/queueing.ts';
import { Ledger } from '../../src/storage/ledger.ts';
import { lineOf } from '../../src/storage/ledger-draft.ts';
import { ledgerHeader, ledgerPath } from '../../src/storage/ledger-file.ts';
import { formatMessage } from '../../src/storage/message-file.ts';
import { digest } from '../../src/storage/workspace.ts';
import { anAttempt, aTask } from '../support/fixtures.mjs';

function fillHistory(agent) {
  const count = HISTORY_LIMIT - agent.history.length;
  const earlier = Array.from({ length: count }, (_, index) => ({
    from: index % 2 ? 'working' : 'ready',
    to: index % 2 ? 'ready' : 'working',
    at: agent.history[0].at - (count - index) * 10_000,
  }));
  return { ...agent, history: [...earlier, ...agent.history] };
}

function addMessage(world, records, id, now) {
  const header = { from: 'user', to: 'old/agent', type: 'update', headline: `Old job ${id}` };
  const [file, body] = [`${id}.md`, 'Check the totals on the checkout page, and say what you changed.'];
  const text = formatMessage({ ...header, 'msg-id': id }, body);
  world.write(`.ai/tx/msgs/${file}`, text);
  records.putFile(file, { size: text.length, hash: digest(text, 16) });
  const delivery = newDelivery({ records: records, now }, { ...header, id, file, body, vouched: true }, header.to);
  records.putDelivery(withState({ ...delivery, recipient: header.to }, 'delivered', now));
}

/** Every agent gets a full history, and `messages` have been delivered, `gapMs` apart. The ledger is left with each row twice. */
export async function age(world, { messages = 2000, gapMs = 1000 } = {}) {
  const { records } = await Ledger.open(world.workspace, Date.now());
  for (let left = messages; left > 0; left -= 1) addMessage(world, records, `old${left}`, Date.now() - left * gapMs);
  for (const agent of records.agents()) records.putAgent(fillHistory(agent));
  const lines = [...records.everything()].map(lineOf).join('');
  world.write(ledgerPath(world.workspace), ledgerHeader(world.workspace) + lines + lines);
}

/** Puts tasks that are done into the ledger, each with two attempts and a check's output. The owner archives the surplus. */
export async function addEndedTasks(world, from, to) {
  const ledger = await Ledger.open(world.workspace, Date.now());
  const text = 'Check the totals on the checkout page, and say what you changed. '.repeat(5);
  for (let index = from; index < to; index += 1) {
    const at = Date.now() - 86_400_000 + index;
    const attempts = ['failed', 'passed'].map((outcome) => {
      const check = {
        command: 'npm test',
        outcome,
        summary: outcome,
        tail: 'one line of test output\n'.repeat(30),
        durationMs: 1,
      };
      return anAttempt(text, check, at);
    });
    const check = { command: 'npm test', source: 'person' };
    const fields = { headline: `Old job ${index}`, text, agent: 'old/agent', outcome: 'done', check, attempts, at };
    ledger.records.putTask(aTask(`t${index}`, fields));
  }
  ledger.store();
  await ledger.close();
}

/** The log and the journal are left at their limits, so that they pass them unless they are pruned. */
export function fillLogs(world) {
  const file = (path, line) => world.write(join(world.workspace.private, path), line.repeat((2 * 2 ** 20) / line.length));
  const entry = { v: 1, timestamp: new Date().toISOString(), level: 'info', component: 'host', message: 'Long ago.' };
  for (const name of ['supervisor.jsonl', 'supervisor.jsonl.1']) file(name, `${JSON.stringify(entry)}\n`);
  for (let hours = 24; hours > 0; hours -= 1) {
    const at = Date.now() - hours * 3_600_000;
    file(`journal/${at}.jsonl`, `[${at},"beat"]\n`);
  }
}
