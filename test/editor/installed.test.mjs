import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { clickAtOnce } from '../rig/editor.mjs';
import { closeEach, openOn } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

describe('the installed extension', () => {
  closeEach();
  World.each({ config: QUICK });

  it('has a page with nothing dead on it, and a tx that outlasts its folder', async function () {
    const { world } = this;
    const editor = (this.editor = await openOn(world));
    await until(async () => (await world.owner())?.role === 'editor', 'the window to own the workspace');

    await editor.runCommand('Extensions: Show Installed Extensions');
    await clickAtOnce(editor.page.locator('.extension-list-item').filter({ hasText: 'TX Squirrel' }));
    const page = editor.page.frameLocator('iframe.webview').frameLocator('#active-frame');
    await page.getByRole('heading', { name: 'What it promises' }).waitFor();
    await editor.shoot('extension page');
    await page.getByText('docs/editor.md').first().scrollIntoViewIfNeeded();
    await editor.shoot('extension page, end');
    assert.equal(await page.locator('img, a:not([href^="http"]):not([href^="#"])').count(), 0);

    await world.spawn('m', 'worker');
    const extensions = join(editor.profile, 'extensions');
    const release = readdirSync(extensions).find((name) => name.startsWith('tx-squirrel.'));
    assert.ok(readdirSync(join(extensions, release, 'docs')).includes('editor.md'));
    rmSync(join(extensions, release), { recursive: true });

    await editor.runCommand('Terminal: Create New Terminal');
    await until(async () => /[$#] *$/m.test(await editor.terminalText()), 'a shell');
    await editor.page.keyboard.type('tx msg --to worker --type task "Do it"\n');
    await world.prompt('worker', /Do it/);
    await world.agent('worker', (agent) => agent.state === 'ready' && !agent.task);
    // The window had not loaded the bundle for metrics.
    assert.match(JSON.stringify(await world.client.call('metrics', {})), /# TYPE/);

    await world.spawn('m', 'sleeper');
    await world.task('sleeper', 'Write the notes');
    await world.prompt('sleeper', /Write the notes/);
    await editor.page.goto('about:blank');
    await until(async () => (await world.owner())?.role === 'background', 'the closing window to leave an owner behind');
  });
});
