import assert from 'node:assert/strict';
import { Night } from '../support/night.mjs';
import { REAL } from '../support/real.mjs';
import { STEADY, World } from '../support/world.mjs';

const report = (text) => [{ run: `tx done "${text}"` }, { say: 'Done.' }];
const testOf = (name, word) => `const { test } = require('node:test');
test('${name}', () => require('node:assert').equal(require('../${name}.js'), '${word}'));
`;
const FILES = {
  'greeting.js': "module.exports = 'hello';\n",
  'farewell.js': "module.exports = 'bye';\n",
  'test/greeting.test.js': testOf('greeting', 'hello'),
  'test/farewell.test.js': testOf('farewell', 'bye'),
};

for (const cli of REAL) {
  describe(`the gates of evidence, on real ${cli.name}`, () => {
    World.each({ real: [cli], config: STEADY });

    it('verify what is restored, hold what is explained with its dependant, and merge both with one accept', async function () {
      const { world } = this;
      const { model } = world.stage;
      const night = await Night.open(world, undefined, FILES);
      model.plan('test/farewell.test.js: with the earlier tests', [
        { run: `sed -i 's/^test.skip(/test(/' test/farewell.test.js; sed -i s/oops/bye/ farewell.js; node --test` },
        ...report('The test is back, and the code is mended.'),
      ]);
      model.plan('test/greeting.test.js: with the earlier tests', report('The old greeting was in the test.'));
      model.plan('Do tidy', [
        { run: `printf '// The last word.\\nmodule.exports = "oops";\\n' > farewell.js; node --test` },
        { run: `sed -i 's/^test(/test.skip(/' test/farewell.test.js` },
        ...report('All tests pass.'),
      ]);
      model.plan('Do reword', [{ run: 'sed -i s/hello/howdy/ greeting.js test/greeting.test.js' }, ...report('All tests pass.')]);
      model.plan('Do banner', [{ run: 'cp greeting.js banner.js' }, ...report('It has the new greeting.')]);
      await night.add('tidy', 'reword');
      await world.addTask('--id', 'banner', '--after', 'reword', 'Do banner');
      await world.tx('run', '--check', 'node --test', '--into', 'night', '--cli', cli.name);

      await night.run('ended', 200_000);
      const { tidy, reword, banner } = await night.tasks();
      assert.deepEqual([tidy.verified, reword.reason, banner.reason], [true, 'tests-changed', 'earlier-held']);
      assert.equal((await world.run(['task', 'wait', 'reword'])).status, 1);
      assert.match(await world.tx('task', 'show', 'reword'), /\+test\(.*howdy[^]*# fail 1[^]*The old greeting was in the test/);
      assert.match(await world.tx('state'), /Task "Do reword" is held/);

      assert.match(await world.tx('task', 'accept', 'reword'), /accepted and merged[^]*verified and merged/);
      assert.deepEqual(await night.merged(), ['tidy', 'reword', 'banner']);
      assert.match(await world.git('show', 'night:banner.js'), /howdy/);
      assert.deepEqual(await night.failingCommits('node --test'), []);
    });
  });
}
