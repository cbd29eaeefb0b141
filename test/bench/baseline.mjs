// The design to compare with: two tmux calls for each agent every 2 s.
import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';

const tmux = async (...args) => (await promisify(execFile)('tmux', ['-S', process.argv[2], ...args])).stdout;
const panes = (await tmux('list-panes', '-a', '-F', '#{pane_id}')).trim().split('\n');
for (;;) {
  const due = delay(2000);
  const queue = panes.values();
  const poll = async () => {
    for (const pane of queue) {
      await tmux('display-message', '-p', '-t', pane, '#{window_activity}');
      await tmux('capture-pane', '-p', '-t', pane);
    }
  };
  await Promise.all([due, poll(), poll(), poll(), poll()]);
}
