// The rows of other repositories' agents. Nothing can be done to them from here but to open their folder.
import { basename } from 'node:path';
import { oneLine } from '../../core/text.ts';
import { rowWords } from '../../core/views/summary.ts';
import type { Others } from '../../host/other-workspaces.ts';
import { type Arrangement, iconOf, type Row } from './rows.ts';

export function otherRows(agents: Others['agents'], { states }: Arrangement): Row[] {
  const shown = agents.filter(({ state }) => states.length === 0 || states.includes(state));
  return [...new Set(shown.map(({ root }) => root))].map((root) => {
    const members = shown.filter((agent) => agent.root === root);
    const children = members.map((agent): Row => ({
      key: `${root} other ${agent.id}`,
      root,
      look: { label: oneLine(agent.name), description: rowWords(agent), ...iconOf(agent), context: 'other' },
      squirrels: Number(agent.state === 'distracted'),
      isUnread: agent.unread,
      agent,
    }));
    const branches = [...new Set(members.flatMap(({ branch }) => branch ?? []))].join(', ');
    const look = {
      label: oneLine(basename(root)),
      description: oneLine([branches, root].filter(Boolean).join(' · '), 400),
      icon: 'repo',
      context: 'other',
    };
    return { key: `${root} other`, root, look, squirrels: children.reduce((sum, row) => sum + row.squirrels, 0), children };
  });
}
