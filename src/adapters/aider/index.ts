import { paneOnlyCli } from '../pane-only.ts';

export const aider = paneOnlyCli({
  name: 'aider',
  title: 'Aider',
  patterns: { dialogs: [String.raw`^(?=.*:$).*\(Y\)es/\(N\)o`] },
});
