// OpenCode, with the scripted model as a provider of the user's own.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chatCompletions } from './chat-completions.mjs';

let lastPort = 10_000 + (process.pid % 400) * 50;

export default {
  name: 'opencode',
  protocol: chatCompletions,
  ready: /Ask anything/,

  prepare(stage) {
    const scripted = {
      npm: '@ai-sdk/openai-compatible',
      options: { baseURL: `${stage.model.url}/v1`, apiKey: 'dummy' },
      models: { scripted: { name: 'Scripted' } },
    };
    const config = {
      autoupdate: false,
      model: 'scripted/scripted',
      permission: { bash: { '*': 'ask', 'echo *': 'allow', 'sleep *': 'allow' } },
      provider: { scripted },
    };
    mkdirSync(join(stage.home, '.config/opencode'), { recursive: true });
    writeFileSync(join(stage.home, '.config/opencode/opencode.json'), JSON.stringify(config));
    return { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1' };
  },

  /** Without a port it serves no API. Test files run side by side, so each process and each call takes its own. */
  argv: ({ args = [], port = (lastPort += 1) } = {}) => ['opencode', ...(port ? ['--port', `${port}`] : []), ...args],
};
