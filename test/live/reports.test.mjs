import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { REAL } from '../support/real.mjs';
import { World } from '../support/world.mjs';

const REPORT = `All written\n${'\n# A heading\n- `a.ts`: it\'s "fine" $(date) && more; | {a,b} \\n\n'.repeat(130)}`;

for (const cli of REAL) {
  describe(`real ${cli.name}, with a long report in Markdown`, () => {
    World.each({ real: [cli] });

    it('is never asked for permission when it reports as its briefing says', async function () {
      const { world } = this;
      const asBriefed = () => {
        const [command] = /tx done - <<'END'\\nyour report\\nEND/.exec(world.heard[0].request);
        return { run: command.replaceAll('\\n', '\n').replace('your report', () => REPORT) };
      };
      world.stage.model.plan('Write the notes', [asBriefed, { say: 'Finished.' }]);
      await world.spawn('m', 'a', '--init', 'Write the notes');
      await world.notice(/has finished: All written/);
      const { file } = (await world.messages()).find(({ type }) => type === 'task-complete');
      assert.ok(readFileSync(join(world.workspace.messages, file), 'utf8').endsWith(REPORT));
      assert.ok(!(await world.history('a')).includes('blocked/permission'));
    });
  });
}
