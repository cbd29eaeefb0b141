// What Peek shows, in the editor and in the terminal. The latest comes last.
import type { Proposal } from '../agent/proposals.ts';
import type { Peek } from '../requests.ts';
import { oneLine, plain } from '../text.ts';
import type { AgentView } from './snapshot.ts';
import { rowWords } from './summary.ts';

const signed = (sign: string, text: string): string[] =>
  text === ''
    ? []
    : text
        .replace(/\n$/, '')
        .split('\n')
        .map((line) => sign + line);

/** An edit is shown as the text that it takes out and puts in. */
function proposalText(proposal: Proposal): string {
  if (proposal.kind !== 'edit') return plain(proposal.text);
  const lines = proposal.files.flatMap(({ path, content = '', replacements = [], isDeleted, movedTo }) => [
    `${isDeleted ? 'Delete ' : ''}${path}${movedTo === undefined ? '' : `, moved to ${movedTo}`}`,
    ...signed('+', content),
    ...replacements.flatMap(({ from, to }) => [...signed('-', from), ...signed('+', to)]),
  ]);
  return plain(lines.join('\n'));
}

export function peekText(agent: AgentView, { screen, answer, review }: Peek): string {
  // Both CLIs keep their composer at the foot of a tall screen, far below what they last said.
  const shown = screen
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    // A rule as wide as the pane would wrap.
    .replace(/^([─╌]{40})[─╌]+$/gm, '$1')
    .replace(/^\n+/, '')
    .trimEnd();
  return [
    `${oneLine(agent.id)} · ${rowWords(agent)}`,
    '═══ Last answer',
    answer ?? 'None is known.',
    ...(review?.proposal ? ['═══ Waiting for permission', proposalText(review.proposal)] : []),
    '═══ Screen',
    shown || 'It has none.',
  ].join('\n\n');
}
