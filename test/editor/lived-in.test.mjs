import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { closeEach, openOn } from '../support/editor.mjs';
import { underElectron } from '../support/electron.mjs';
import { obey, REAL, RISKY } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

const EDITS = {
  claude: ({ root }) => ({ tool: { name: 'Write', input: { file_path: join(root, 'NOTES.md'), content: 'The notes\n' } } }),
  codex: () => ({ run: 'echo The notes > NOTES.md' }),
};
const YES = { claude: '1. Yes', codex: /1\. Yes, proceed/ };

describe("the main story on a developer's own machine, with tx run as under Electron", function () {
  this.timeout(400_000);
  closeEach();
  World.each({ real: REAL, livedIn: true });

  for (const { name } of REAL) {
    it(`real ${name} edits, asks, stops early, is nudged, and finishes while the extension is updated`, async function () {
      const { world } = this;
      const { model } = world.stage;
      await underElectron(world);
      const changesBefore = await world.git('status', '--short');
      let editor = (this.editor = await openOn(world));
      await editor.widenSidebar(250);
      await editor.runCommand('TX: Spawn');
      await editor.answer("The agent's name", 'writer');
      await editor.answer('Which CLI?', name);
      await editor.answer('Where does it work?', 'In this folder');
      await editor.row('writer', /^ready/);

      const { step, marker } = RISKY[name];
      let removed = false;
      const finishAfterRemoval = async (prompt) => {
        await until(() => removed, 'the release to be removed');
        return obey(prompt);
      };
      model.plan('Reminder', [finishAfterRemoval, { say: 'The notes are written.' }]);
      model.plan('Write the release notes', [EDITS[name](world), step, { say: 'Next I will check them.' }]);
      await editor.clickRowButton('writer', 'Send Task');
      await editor.answer('What should it do?', 'Write the release notes');

      await editor.needs(step.run);
      assert.equal(readFileSync(join(world.root, 'NOTES.md'), 'utf8'), 'The notes\n');
      await editor.clickRow(step.run);
      await editor.choice(YES[name]).waitFor();
      await editor.shoot(`lived-in-prompt-${name}`);
      await editor.choice(YES[name]).click();
      await until(() => existsSync(marker(world)), 'the approved command to run');

      const row = await editor.row('writer', /^stopped early/);
      assert.equal(row.icon, 'squirrel');
      await editor.shoot(`lived-in-squirrel-${name}`);
      await until(() => world.heard.some(({ prompt }) => prompt.includes('Reminder')), 'the nudge');

      // Closing deletes the profile, and in it the release that spawned the agent. No newer one runs until the agent has reported.
      const finished = model.finished('Reminder');
      await editor.close();
      this.editor = undefined;
      removed = true;
      await finished;
      editor = this.editor = await openOn(world);
      await editor.toast(/writer has finished/);
      await editor.row('writer', /^ready/);
      await editor.shoot(`lived-in-finished-${name}`);

      assert.equal((await world.agent('writer')).currentTask, null);
      assert.deepEqual(
        (await world.prompts('writer')).map((prompt) => /Task from|Reminder/.exec(prompt)[0]),
        ['Task from', 'Reminder'],
      );
      const ownChanges = (await world.git('status', '--short')).replace(/^\?\? (NOTES\.md|marker\.txt)\n/gm, '');
      assert.equal(ownChanges, changesBefore);
    });
  }
});
