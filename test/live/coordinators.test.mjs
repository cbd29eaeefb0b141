import assert from 'node:assert/strict';
import { coordinator, retry } from '../support/coordination.mjs';
import { obey, REAL } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

const SECRET = { BLOCKING_COORDINATION_SECRET: 'shared' };

for (const cli of REAL) {
  describe(`real ${cli.name} as a coordinator`, () => {
    World.each({ real: [cli], config: { state: { activity_check_interval: 500, stall_threshold: 20_000 } } });

    it('waits, takes a retry request, ends its turn early, is woken, and acknowledges the signal', async function () {
      const { world } = this;
      const saw = (pattern) =>
        until(() => world.heard.some(({ request }) => pattern.test(request)), `the model to see ${pattern}`);
      await world.serve([], SECRET);
      await world.spawn('m', 'lead', '--cli', cli.name);
      const polls = Array.from({ length: 6 }, () => ({ run: 'tx coord wait --for 0.2' }));
      // Codex's own slice is short enough to sit through.
      const slice = cli.name === 'codex' ? [{ run: 'tx coord wait' }] : [];
      const taking = [
        { run: 'tx coord wait --for 9' },
        { run: 'tx coord resolve --file cart.js' },
        { say: 'That is all, I think.' },
      ];
      world.stage.model.plan('Lead the work', [
        ...polls,
        ...slice,
        () => ((this.asking = retry(world, 'lead', 'cart.js', 'The total is off by one')), taking[0]),
        ...taking.slice(1),
      ]);
      world.stage.model.plan('the completion signal has come', [obey, { run: 'tx done "All is right."' }, { say: 'Finished.' }]);
      await world.task('lead', 'Lead the work');
      await saw(/The total is off by one/);
      await this.asking;
      await coordinator(world, 'lead', { state: 'parked', resolved: 1 });
      const again = world.heard.at(-1).request.match(/event\W+again/g).length;
      assert.ok(again >= polls.length + slice.length, `${again} waits ended with again`);

      assert.match(
        await world.tx('coord', 'signal', 'lead', '--timeout', '90', { env: SECRET }),
        /acknowledged, and the signature is right/,
      );
      await world.notice(/lead has finished: All is right/);
      const history = await world.history('lead');
      assert.deepEqual(
        [history.includes('blocked/signal'), history.filter((state) => /distracted|error|permission/.test(state))],
        [true, []],
      );
    });
  });
}
