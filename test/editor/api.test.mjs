import assert from 'node:assert/strict';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { closeEach, openOn } from '../support/editor.mjs';
import { freePort } from '../support/redis.mjs';
import { QUICK, ROOT, World } from '../support/world.mjs';

describe('a window that is not the owner', () => {
  closeEach();
  World.each({ config: { state: { ...QUICK.state, auto_recovery: false } } });

  it('lets a second extension drive an agent and hear its events, and serves the port of its settings', async function () {
    const { world } = this;
    const [packagePath, port] = [join(world.stage.root, 'consumer.vsix'), await freePort()];
    await createVSIX({
      cwd: join(import.meta.dirname, 'consumer'),
      packagePath,
      dependencies: false,
      allowMissingRepository: true,
      skipLicense: true,
    });
    const { pid } = await world.serve();
    await world.spawn('m', 'sleeper');
    const options = { machineSettings: { 'txSquirrel.port': port }, settings: { 'txSquirrel.notifications': 'off' } };
    const editor = (this.editor = await openOn(world, { vsix: [join(ROOT, 'tx-squirrel.vsix'), packagePath], ...options }));

    assert.equal(
      (await editor.toast(/^Heard/)).message,
      'Heard: agent:distracted distracted, refused, agent:recovered ready, agent:error error',
    );
    await editor.row('sleeper', /^error reported.* error: another program has reported an error/);
    const { status, owner } = await (await fetch(`http://127.0.0.1:${port}/health`)).json();
    assert.deepEqual([status, owner], ['ok', { role: 'serve', pid }]);
  });
});
