import assert from 'node:assert/strict';
import { Night } from '../support/night.mjs';
import { STEADY, World } from '../support/world.mjs';

describe('a backlog', () => {
  World.each({ config: STEADY });

  it("follows its file, takes a tracker's issues, and has their commits refer to them", async function () {
    const { world } = this;
    const night = await Night.open(world, {});
    world.write('TODO.md', '## Dark mode\n- A toggle\n## Export (after: dark mode)\n- As CSV\n');
    await world.refused(['task', 'add', '--file', 'TODO.md'], 1, /TODO\.md:1: .*--items headings or --items bullets/);
    const added = await world.tx('task', 'add', '--file', 'TODO.md', '--items', 'headings');
    const [, dark] = /^export-\w+ Export \(after (dark-mode-\w+)\)$/m.exec(added);
    world.write('TODO.md', '## Dark mode\nStatus: done\n## Export\n- As CSV\n');
    assert.match(await world.tx('task', 'add', '--file', 'TODO.md', '--dry-run'), /Dark mode \(removed/);
    assert.match(await world.tx('task', 'show', dark), /Status: +queued[^]*Item: +TODO\.md, line 1/);
    await world.tx('task', 'add', '--file', 'TODO.md');
    const issues = [
      { number: 7, title: 'Add the cart', body: 'One\nTwo\nThree', url: 'https://forge.example/acme/shop/issues/7' },
    ];
    await world.tx('task', 'add', '--file', '-', { input: JSON.stringify(issues) });

    await night.start();
    await night.run();
    const log = await world.git('log', '--format=%B', 'main..night');
    assert.deepEqual(log.match(/^Tx-Task: [^-\n]*/gm).sort(), ['Tx-Task: 7', 'Tx-Task: export']);
    assert.match(log, /^Refs: acme\/shop#7 /m);
  });
});
