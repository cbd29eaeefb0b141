import { createInterface } from 'node:readline/promises';
import { Client } from '../../api/client.ts';
import { UserError } from '../../core/errors.ts';
import { AlreadyLanded, hookChangeWords, type Landed, type LandingPlan, landingPlanLines } from '../../core/landing/plan.ts';
import { counted, oneLine, plain } from '../../core/text.ts';
import { cleanUpAfterLanding, land, planLanding } from '../../landing/land.ts';
import { refuseAgents } from '../caller.ts';
import { confirm } from '../confirm.ts';
import { ask, printJson, untilInterrupted, workspaceHere } from '../session.ts';

interface Options {
  run?: string;
  branches?: boolean;
  subject?: string[];
  trustHooks?: boolean;
  clean?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

function subjectsIn(given: readonly string[] = []): Record<string, string> {
  return Object.fromEntries(
    given.map((each) => {
      const [, id, subject] = /^([^=\s]+)=(.*)$/s.exec(each) ?? [];
      if (id === undefined || subject === undefined)
        throw new UserError('usage', 'A --subject must name its task.', 'Give it as in --subject "login=Fix the login form".');
      return [id, subject];
    }),
  );
}

/** Asks whether to land, and lets the person edit the subjects first. Returns those, or nothing if the answer is no. */
async function askToLand({ commits }: LandingPlan): Promise<Record<string, string> | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const subjects: Record<string, string> = {};
  try {
    for (;;) {
      const answer = (await terminal.question('Land that? [y/N, or e to edit the subjects] ')).trim();
      if (!/^e(dit)?$/i.test(answer)) return /^y(es)?$/i.test(answer) ? subjects : undefined;
      for (const { id, subject } of commits) {
        const edited = terminal.question(`${oneLine(id)}: `);
        terminal.write(oneLine(subjects[id] ?? subject, 1000));
        subjects[id] = (await edited).trim() || subject;
      }
    }
  } catch {
    // The question rejects when the person closes the input, which is a no.
    return undefined;
  } finally {
    terminal.close();
  }
}

function printLanded({ commits, unchanged, failures }: Landed, { branch }: LandingPlan, branches = false): void {
  for (const each of commits)
    console.log(oneLine(`${each.commit.slice(0, 7)} ${branches ? `${each.branch}: ` : ''}${each.subject}`, 300));
  for (const id of unchanged) console.log(oneLine(`${id} changes nothing on ${branch}, and has no commit.`));
  for (const { id, problem } of failures) console.error(plain(`tx: ${id} has no branch. ${problem}`));
  const count = commits.length;
  const what = branches
    ? `${count} ${count === 1 ? 'branch is' : 'branches are'} ready`
    : `Landed ${counted(count, 'commit')} on ${branch}`;
  console.log(oneLine(`${what}. Nothing was pushed.`));
}

export async function run(task: string | undefined, options: Options): Promise<void> {
  const { branches, dryRun, json, yes } = options;
  if (task !== undefined && options.run !== undefined) throw new UserError('usage', 'Give a task or --run, and not both.');
  if (!dryRun) await refuseAgents('land work');
  const given = subjectsIn(options.subject);
  const proposed = await ask((client) => planLanding(client, { run: options.run, task, cwd: process.cwd() })).catch(
    (error: unknown) => {
      if (!(error instanceof AlreadyLanded) || task !== undefined) throw error;
      return error;
    },
  );
  if (proposed instanceof AlreadyLanded)
    return json ? printJson({ commits: [], unchanged: [], failures: [] }) : console.log(oneLine(proposed.message, 500));
  const plan = { ...proposed, commits: proposed.commits.map((each) => ({ ...each, subject: given[each.id] ?? each.subject })) };
  if (dryRun && json) return printJson(plan);
  const hookWarning = plan.hookChanges.length > 0 ? [oneLine(hookChangeWords(plan), 2000)] : [];
  (json ? console.error : console.log)([...landingPlanLines(plan, { branches }), ...hookWarning].join('\n'));
  if (dryRun) return;
  if (!yes && !process.stdin.isTTY)
    throw new UserError('confirm', 'Nothing was landed, as nobody can be asked here.', 'Add --yes.');
  const edited = yes ? {} : await askToLand(plan);
  const trustsHooks =
    options.trustHooks ?? (edited && !yes && hookWarning.length > 0 && (await confirm('May your hooks run that?')));
  if (!edited) throw new UserError('refused', 'Nothing was landed.');

  const { signal } = untilInterrupted();
  const onProgress = (text: string): void => console.error(oneLine(`${text}…`));
  const landed = await land(new Client(workspaceHere()), plan, {
    subjects: { ...given, ...edited },
    branches,
    trustsHooks,
    signal,
    onProgress,
  });
  if (landed.failures.length > 0) process.exitCode = 1;
  if (!json) printLanded(landed, plan, branches);
  const question = `Remove ${plan.source.run === null ? 'the worktree of ' : ''}${plan.source.branch}, if all of its work has landed?`;
  const cleans = options.clean ?? (!yes && !branches && (await confirm(question)));
  const leftovers = cleans ? await ask((client) => cleanUpAfterLanding(client, plan)) : [];
  if (json) return printJson({ ...landed, leftovers });
  for (const { name, isRemoved, why } of leftovers)
    console.log(oneLine(`${isRemoved ? 'Removed' : 'Kept'} ${name}: ${why}.`, 2000));
}
