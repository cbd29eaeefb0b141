import assert from 'node:assert/strict';
import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { QUICK, ROOT, World } from '../support/world.mjs';

describe('inside the extension host', () => {
  World.each({ config: QUICK });

  it('passes its own mocha suite', async function () {
    const { HOME, PATH, TX_TMUX_SOCKET } = this.world.env;
    // The editor takes its environment from a login shell, whose system profile resets PATH.
    this.world.write('../.bash_profile', `PATH='${PATH}'\n`);
    const status = await runTests({
      vscodeExecutablePath: join(ROOT, 'test/rig/code-launcher.mjs'),
      extensionDevelopmentPath: ROOT,
      extensionTestsPath: join(import.meta.dirname, 'in-host/index.cjs'),
      launchArgs: [this.world.root],
      extensionTestsEnv: { RIG_HOME: HOME, PATH, TX_TMUX_SOCKET },
    });
    assert.equal(status, 0);
  });
});
