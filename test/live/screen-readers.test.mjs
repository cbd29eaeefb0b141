// Real Copilot CLI and Gemini CLI in their modes for screen readers, which have other prompt boxes and other dialogs.
import assert from 'node:assert/strict';
import copilot from '../rig/clis/copilot.mjs';
import gemini from '../rig/clis/gemini.mjs';
import { HABITS } from '../rig/habits.mjs';
import { sleep } from '../rig/stage.mjs';
import { heldUntil } from '../support/real.mjs';
import { STEADY, World } from '../support/world.mjs';

for (const cli of [copilot, gemini]) {
  describe(`real ${cli.name} for a screen reader`, () => {
    World.each({ real: [cli], config: STEADY });

    it('takes a message of several lines, is not frozen while it waits for its model, and shows a prompt', async function () {
      const { world } = this;
      await world.serve();
      await world.stage.pane('work', cli.argv({ args: ['--screen-reader'] }));
      await world.agent(cli.name, { state: 'ready' });
      const pastThreshold = () => sleep(STEADY.state.distraction_threshold / 1000 + 2);
      world.stage.model.plan('Slowly', [heldUntil(pastThreshold, HABITS[cli.name].risky)]);
      const id = await world.tx('msg', '--to', `work/${cli.name}`, `Slowly ${'and at length '.repeat(20)}`);
      await world.agent(cli.name, { reason: 'permission' });
      await world.message(id, { delivery: 'delivered' });
      assert.ok(!(await world.history(cli.name)).includes('distracted/frozen'));
    });
  });
}
