import { paneOnlyCli } from '../pane-only.ts';

export const opencode = paneOnlyCli({
  name: 'opencode',
  title: 'OpenCode',
  laneKind: 'opencode-tui',
  patterns: { dialogs: ['Allow once', 'Permission required', 'enter (submit|confirm)'] },
  commandEnvironment: {
    marks: ['OPENCODE'],
    own: ['OPENCODE_PID', 'OPENCODE_RUN_ID', 'OPENCODE_PROCESS_ROLE'],
    forced: { AGENT: '1' },
  },
});
