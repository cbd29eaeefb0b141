// Copilot CLI, with the scripted model as a provider of the user's own.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chatCompletions } from './chat-completions.mjs';

export default {
  name: 'copilot',
  protocol: chatCompletions,
  ready: /─\n❯/,

  prepare(stage) {
    mkdirSync(join(stage.home, '.copilot'), { recursive: true });
    writeFileSync(join(stage.home, '.copilot/config.json'), JSON.stringify({ trustedFolders: [stage.project] }));
    return {
      COPILOT_PROVIDER_BASE_URL: `${stage.model.url}/v1`,
      COPILOT_MODEL: 'scripted',
      COPILOT_OFFLINE: 'true',
      COPILOT_AUTO_UPDATE: 'false',
    };
  },

  argv: ({ args = [] } = {}) => ['copilot', '--allow-tool=shell(sleep:*)', ...args],
};
