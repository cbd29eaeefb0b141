// npm runs here with the user's own settings and network. What it has installed runs with neither.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeShim } from '../../src/storage/shim.ts';
import { offline, ROOT } from '../setup.mjs';
import { remove } from '../support/remove.mjs';
import { until } from '../support/until.mjs';

describe('tx, installed outside the checkout', () => {
  let folder;
  const run = (cwd, program, ...args) =>
    execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe', env: { ...process.env, NODE_OPTIONS: '' } });

  /** The working tree as a fresh clone would have it, so that this also tests what is not committed yet. */
  function repository() {
    const copy = join(folder, 'repository');
    const files = run(ROOT, 'git', 'ls-files', '-co', '--exclude-standard').trim().split('\n');
    for (const file of files.filter((path) => existsSync(join(ROOT, path)))) cpSync(join(ROOT, file), join(copy, file));
    for (const args of [
      ['init'],
      ['add', '.'],
      ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'copy'],
    ])
      run(copy, 'git', ...args);
    return copy;
  }

  beforeEach(() => {
    folder = mkdtempSync(join(process.env.RIG_TMP, 'install-'));
  });
  afterEach(() => remove(folder));

  for (const [from, source] of Object.entries({
    'npm pack': () => join(folder, run(ROOT, 'npm', 'pack', '--silent', '--pack-destination', folder).trim().split('\n').at(-1)),
    'a git URL': () => `git+file://${repository()}`,
  })) {
    it(`has a typed library, and runs a checked task and the demo, when it came from ${from}`, async () => {
      const prefix = join(folder, 'user');
      mkdirSync(prefix);
      run(prefix, 'npm', 'install', '--prefix', prefix, source());
      assert.deepEqual(readdirSync(join(prefix, 'node_modules/tx-squirrel')).sort(), [
        'LICENSE',
        'README.md',
        'dist',
        'package.json',
      ]);

      const use = `import { StateManager } from 'tx-squirrel';
        const states = await StateManager.getAllStates();
        console.log(states.map((each) => each.agentId.length));`;
      for (const name of ['use.mjs', 'use.mts']) writeFileSync(join(prefix, name), use);
      run(
        prefix,
        join(ROOT, 'node_modules/.bin/tsc'),
        '--noEmit',
        '--strict',
        '--module',
        'nodenext',
        '--target',
        'es2022',
        'use.mts',
      );
      const alone = [
        'env',
        '-i',
        `HOME=${prefix}`,
        `PATH=${process.env.PATH}`,
        `TX_ROOT=${prefix}`,
        `TX_TMUX_SOCKET=${folder}/tmux`,
      ];
      assert.equal(run(prefix, ...offline(), ...alone, process.execPath, 'use.mjs'), '[]\n');

      const standIn = join(prefix, 'node_modules/tx-squirrel/dist/stand-in.js');
      writeShim(join(prefix, 'node_modules/.bin/claude'), standIn, { TX_STAND_IN: 'claude' });
      const checkedTask = `PATH="$PWD/node_modules/.bin:$PATH"; tx serve > /dev/null & trap 'tmux -S "$TX_TMUX_SOCKET" kill-server; kill $!; wait' EXIT
        tx spawn shop quick > /dev/null && tx task wait "$(tx task add --to quick --check 'test -f use.mjs' Work)"`;
      assert.match(run(prefix, ...offline(), ...alone, 'sh', '-c', checkedTask), /done, check passed/);

      const [program, ...args] = [...offline(), join(prefix, 'node_modules/.bin/tx'), 'demo'];
      const demo = spawn(program, args, {
        cwd: prefix,
        env: { HOME: prefix, PATH: `${dirname(process.execPath)}:${process.env.PATH}` },
      });
      const ended = once(demo, 'close');
      let output = '';
      for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (chunk) => (output += chunk));
      try {
        await until(
          () => /DEMO.*blocked \(permission\).*🐿️ distracted \(.*writer has finished/s.test(output),
          () => `the story in ${output}`,
        );
      } finally {
        demo.kill('SIGINT');
      }
      assert.equal((await ended)[0], 0, output.slice(-2000));
    });
  }
});
