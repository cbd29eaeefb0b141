// A developer's own machine: their tmux config, their CLIs' settings, and a repository with work in progress.
import { execFile } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';

const TMUX_CONFIG = `set -g prefix C-a
set -g base-index 1
setw -g pane-base-index 1
set -g renumber-windows on
set -g mouse on
setw -g mode-keys vi
set -s escape-time 0
set -g status-position top
setw -g pane-border-status top
set -g default-terminal tmux-256color
set -g destroy-unattached on
set-hook -g after-new-session 'split-window -v -l 6'
`;

function update(path, change) {
  writeFileSync(path, JSON.stringify(change(JSON.parse(readFileSync(path, 'utf8'))), undefined, 2));
}

const SETTINGS = {
  claude({ home }) {
    update(join(home, '.claude.json'), (state) => ({ ...state, editorMode: 'vim' }));
    update(join(home, '.claude/settings.json'), (settings) => ({
      ...settings,
      theme: 'light',
      editorMode: 'vim',
      permissions: { ...settings.permissions, allow: [...settings.permissions.allow, 'Edit(./**)'] },
      statusLine: { type: 'command', command: 'echo "shop on $(git branch --show-current)"' },
    }));
    const bindings = [{ context: 'Chat', bindings: { enter: 'chat:newline', 'meta+enter': 'chat:submit' } }];
    writeFileSync(join(home, '.claude/keybindings.json'), JSON.stringify({ bindings }));
  },

  copilot({ home }) {
    writeFileSync(
      join(home, '.copilot/settings.json'),
      JSON.stringify({ theme: 'light', updateTerminalTitle: false, mouse: false }),
    );
  },

  gemini({ home }) {
    update(join(home, '.gemini/settings.json'), (settings) => ({
      ...settings,
      general: { ...settings.general, vimMode: true },
      ui: { dynamicWindowTitle: false, useBackgroundColor: false },
      context: { fileName: 'AGENTS.md' },
    }));
  },

  opencode({ home }) {
    update(join(home, '.config/opencode/opencode.json'), (config) => ({ ...config, permission: { bash: 'ask', edit: 'ask' } }));
    writeFileSync(
      join(home, '.config/opencode/tui.json'),
      JSON.stringify({ theme: 'system', keybinds: { session_interrupt: 'f12' } }),
    );
  },

  codex({ home }) {
    appendFileSync(
      join(home, '.codex/config.toml'),
      '\n[tui]\nanimations = false\n\n[tui.keymap.chat]\ninterrupt_turn = "f12"\n',
    );
  },
};

async function startRepository({ project, home, env }) {
  const git = (...args) => promisify(execFile)('git', args, { cwd: project, env });
  writeFileSync(join(home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = trunk\n');
  await git('init');
  for (const name of ['README.md', 'cart.js', 'prices.js']) writeFileSync(join(project, name), `The first ${name}\n`);
  await git('add', '.');
  await git('commit', '-m', 'Open the shop');
  appendFileSync(join(project, 'cart.js'), 'A staged change\n');
  await git('add', 'cart.js');
  appendFileSync(join(project, 'prices.js'), 'A change in progress\n');
  writeFileSync(join(project, 'scratch notes.txt'), 'Not in git\n');
}

/** For a stage whose CLIs have been prepared, and whose tmux server has no session yet. */
export async function moveIn(stage, clis) {
  for (const { name } of clis) SETTINGS[name](stage);
  await startRepository(stage);
  const config = join(stage.home, '.tmux.conf');
  writeFileSync(config, TMUX_CONFIG);
  await stage.tmux('source-file', config);
}
