// `npm run replay -- REPOSITORY CHECK [COUNT]`: plays a real project's latest commits as tasks, and counts those that are held.
import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { shellWord } from '../../src/core/text.ts';
import { LoopProject } from '../support/work-loop.mjs';

const [given, check, count = '30'] = process.argv.slice(2);
if (!check) throw new Error('Give a clone and its check, as in: npm run replay -- ~/src/project "pytest -q"');
const source = resolve(given);
const log = execFileSync('git', ['log', '--no-merges', '--min-parents=1', `-${count}`, '--format=%H %s'], {
  cwd: source,
  encoding: 'utf8',
});

async function outcomeOf(commit) {
  const project = new LoopProject();
  try {
    project.sh(`git fetch -q ${shellWord(source)} HEAD; git reset -q --hard ${commit}^`);
    project.supervise();
    project.turns.task = [`git read-tree -u --reset ${commit}`, 'echo "It has to be so."'];
    project.add('task');
    await project.runToEnd({ check, maxAttempts: 1 });
    const { status, reason, detail, verified } = project.task('task');
    if (project.run().reason === 'not-started') return { outcome: 'the check failed before it' };
    return { outcome: verified ? 'verified' : `${status}: ${reason}`, detail };
  } finally {
    await project.close();
  }
}

const counts = {};
for (const line of log.trim().split('\n')) {
  const { outcome, detail } = await outcomeOf(line.split(' ')[0]);
  counts[outcome] = (counts[outcome] ?? 0) + 1;
  console.log(`${line.slice(0, 7)} ${line.slice(41, 100)}: ${outcome} ${detail ?? ''}`);
}
console.table(counts);
