import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { kill } from '../support/leftovers.mjs';
import { CHECK, Night } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

/** Gives the world's stand-ins for the power manager this script. */
function inhibitWith(world, script) {
  for (const name of ['systemd-inhibit', 'caffeinate']) world.write(join(world.bin, name), `#!/bin/sh\n${script}\n`);
}

describe('the machine of a run', () => {
  World.each({ config: STEADY });

  it('is kept awake until the run has ended, also past a kill of the supervisor', async function () {
    const { world } = this;
    const [record, go] = ['holds', 'go'].map((name) => join(world.root, '..', name));
    const holds = () => (existsSync(record) ? readFileSync(record, 'utf8') : '');
    inhibitWith(world, `while [ "\${1#-}" != "$1" ]; do shift; done; echo held >> ${record}; "$@"; echo freed >> ${record}`);
    const night = await Night.open(world, { a: [`until [ -e ${go} ]; do sleep 0.1; done; echo a > a.txt; tx done`] });
    await night.add('a');
    await night.start();
    // The first hold is the plan's trial.
    await until(() => holds() === 'held\nfreed\nheld\n', holds);
    const { pid } = await world.owner();
    kill(pid);
    await until(async () => ((await world.owner())?.pid ?? pid) !== pid, 'another supervisor');
    assert.equal(holds(), 'held\nfreed\nheld\n');
    world.write(go, '');
    await night.run();
    await until(() => holds() === 'held\nfreed\nheld\nfreed\n', holds);
  });

  it('is said to be free to sleep if the trial fails', async function () {
    const { world } = this;
    inhibitWith(world, 'echo "Failed to inhibit: Access denied" >&2; exit 1');
    const night = await Night.open(world, {});
    await night.add('a');
    const warning = /cannot keep this machine awake: \S+ says "Failed to inhibit: Access denied"/;
    assert.match(await world.tx('run', '--check', CHECK, '--dry-run'), warning);
    assert.match((await world.run(['run', '--check', CHECK])).stderr, warning);
    assert.equal((await night.run()).counts.done, 1);
  });
});
