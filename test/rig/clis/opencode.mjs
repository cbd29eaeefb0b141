// OpenCode, through its own Anthropic provider.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import claude from './claude.mjs';

export default {
  name: 'opencode',
  protocol: claude.protocol,
  ready: /Ask anything/,

  prepare(stage) {
    const config = {
      autoupdate: false,
      model: 'anthropic/scripted',
      permission: { bash: 'ask' },
      provider: {
        anthropic: { options: { baseURL: `${stage.model.url}/v1`, apiKey: 'dummy' }, models: { scripted: { name: 'Scripted' } } },
      },
    };
    mkdirSync(join(stage.home, '.config/opencode'), { recursive: true });
    writeFileSync(join(stage.home, '.config/opencode/opencode.json'), JSON.stringify(config));
    return { OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1', OPENCODE_DISABLE_LSP_DOWNLOAD: '1' };
  },

  argv: () => ['opencode'],
};
