// What a person is told about a run: that it has had to pause, and that it has ended.
import type { Run } from '../work/run.ts';
import type { RunView } from './run-view.ts';
import { runSentence } from './run-words.ts';
import type { Notice } from './snapshot.ts';

export function runNotices({ id, since, status, pauseCause, isReportRead }: Run, view: RunView): Notice[] {
  const notice = { id: `run:${id}:${since}`, run: id };
  const { detail } = view;
  if (status === 'paused' && pauseCause !== 'person')
    return [
      {
        ...notice,
        kind: 'stuck',
        text: `The run into ${view.branch} is paused. ${detail}`,
        remedy: 'tx run resume, or tx run stop',
      },
    ];
  if (status !== 'ended' || isReportRead) return [];
  return [{ ...notice, kind: 'message', text: `${runSentence(view)} ${detail ?? ''}`.trim(), remedy: 'tx report' }];
}
