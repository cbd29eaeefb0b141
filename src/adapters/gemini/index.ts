import { paneOnlyCli } from '../pane-only.ts';

export const gemini = paneOnlyCli({
  name: 'gemini',
  title: 'Gemini CLI',
  patterns: { dialogs: ['Allow (once|execution)', 'Apply this change', 'Waiting for user confirmation', 'No, suggest changes'] },
  commandEnvironment: {
    marks: ['GEMINI_CLI'],
    own: ['GEMINI_CLI_NO_RELAUNCH'],
    forced: {
      PAGER: 'cat',
      GIT_PAGER: 'cat',
      GIT_TERMINAL_PROMPT: '0',
      GIT_ASKPASS: '',
      SSH_ASKPASS: '',
      GH_PROMPT_DISABLED: '1',
      GCM_INTERACTIVE: 'never',
      DISPLAY: '',
      DBUS_SESSION_BUS_ADDRESS: '',
    },
  },
});
