// Words the standing instructions that a spawned agent is given.
import type { Bounds } from '../core/agent/agent.ts';
import { memberOf, type Mesh, routesFrom } from '../core/mesh/mesh.ts';
import { shellWord } from '../core/text.ts';

/** Claude Code asks for permission when a quoted argument has a line that starts with `#`, but not for a here-document. */
const LONG_TEXT_LINES = [
  'Text in quotes must be one plain line. Give anything longer, and any Markdown, on standard input. This never needs permission:',
  '```',
  "tx done - <<'END'",
  'your report',
  'END',
  '```',
  'That works for `tx msg` too. Use only ordinary spaces, and at most 9,000 characters in one command: send the rest first with `tx msg`.',
];

const UNATTENDED_LINES = [
  '',
  'You work unattended, in a git worktree of your own. What you are not permitted is denied at once: do without it, or report `blocked`.',
  'Do not commit, merge or switch branches. When you report, your files are committed, checked and merged for you.',
  'Work that passes only with changed tests is held for the user. If the task needs such a change, say why in your report.',
  'Delete scratch files and what tools have generated before you report.',
  'An answer from the user may take hours, so ask only if you cannot go on without one.',
];

const SANDBOX_LINES = [
  'You may run any command, in a sandbox. It can write only in your folder and in $TMPDIR, and git can neither commit nor stash.',
  'All that a command starts ends with it, so start a server and use it in the same command.',
  'Commands may have no network. To add a dependency, list it in the project, and run `tx check`, which installs it.',
  'If a tool may not read a file that you are pointed to, read it with `cat`. Your messages go to the user alone.',
];

function routingLines(mesh: Mesh | undefined, name: string): string[] {
  const lines = Object.entries(routesFrom(mesh, name)).flatMap(([status, targets]) =>
    Object.entries(targets).map(
      ([target, when]) => `- \`tx done --status ${shellWord(status)} "summary"\` passes it to ${target}: ${when}`,
    ),
  );
  return lines.length > 0
    ? ['', 'Your status decides who gets the work next. The summary is all that they are told:', ...lines]
    : [];
}

function coordinationLines(mesh: Mesh | undefined, name: string): string[] {
  const coordinators = mesh?.coordinators ?? [];
  if (coordinators.includes(name)) {
    return [
      '',
      'You are a coordinator: your work is not over until you are sent the completion signal.',
      '- `tx coord wait` once your own part is done. It prints one JSON line with retry requests, a message or the signal, and says what to do next.',
      'You may end your turn instead of waiting again. You will be woken when there is something to do.',
    ];
  }
  if (coordinators.length === 0) return [];
  return [
    '',
    `The mesh's coordinators (${coordinators.join(', ')}) stay until they are signalled. If you review their work:`,
    '- `tx coord retry COORDINATOR --file FILE --issue "what is wrong"` has a file done again. You are told when it has been.',
    '- `tx coord signal COORDINATOR` once all of its work is right.',
  ];
}

/** Returns an agent's briefing. It is passed at launch, so it costs no turn and survives a compaction. */
export function briefingFor(instance: string, name: string, mesh: Mesh | undefined, tx: string, bounds?: Bounds): string {
  const member = memberOf(mesh, name);
  const others = mesh?.agents.filter((agent) => agent !== member).map((agent) => agent.name) ?? [];
  const prompt = member?.prompt?.replace(/\{\{\s*(mesh|agent)\s*\}\}/g, (_, key) => (key === 'mesh' ? instance : name));
  return [
    `You are the agent ${instance}/${name}, supervised by TX Squirrel on the user's behalf.`,
    ...(mesh?.description ? [`Your mesh: ${mesh.description}`] : []),
    ...(others.length > 0 ? [`Its other agents: ${others.join(', ')}.`] : []),
    '',
    'A prompt that starts with "[tx" and an id in brackets is a message that the supervisor delivers. Talk back with these shell commands:',
    '- `tx done "summary"` when a task is finished. A task stays open, and you will be reminded of it, until you run this.',
    '  If the task has a check, that is run once you end your turn, and you are told if it fails.',
    '- `tx check` runs that check on your work as it is, and prints the result. It costs no attempt, and may take minutes.',
    '- `tx done --status blocked "why"` if you cannot finish it, or if the task or a test is wrong. That is a good answer.',
    '  Never skip, delete or weaken a test, or change the check, to make it pass.',
    '- `tx msg --to AGENT --type ask "question"` to ask another agent, or `--type task` to hand it some work.',
    '- `tx msg --type ask-human "question"` to ask the user.',
    '- `tx msg --reply-to ID "answer"` to answer a question.',
    ...LONG_TEXT_LINES,
    'After asking or handing out work, end your turn. Do not poll: the answer arrives as a new prompt.',
    `If \`tx\` is not found, it is ${tx}`,
    ...(bounds ? UNATTENDED_LINES : []),
    ...(bounds?.sandbox ? SANDBOX_LINES : []),
    ...coordinationLines(mesh, name),
    ...routingLines(mesh, name),
    ...(prompt ? ['', prompt] : []),
  ].join('\n');
}
