// npm runs here with the user's own settings and network. What it has installed runs with neither.
import assert from 'node:assert/strict';
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { NIGHT_CHECK, NIGHT_FILES } from '../../src/demo/night-story.ts';
import { writeShim } from '../../src/storage/shim.ts';
import { offline, ROOT } from '../setup.mjs';
import { remove } from '../support/remove.mjs';
import { until } from '../support/until.mjs';
import { INHIBITOR } from '../support/world.mjs';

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

  /** Returns what the installed `tx` has printed. Its stand-in for Codex works by day, and that for Claude Code by night. */
  async function workADayAndANight(prefix, alone) {
    const [bin, shop] = ['node_modules/.bin', 'shop'].map((path) => join(prefix, path));
    const standIn = join(prefix, 'node_modules/tx-squirrel/dist/stand-in.js');
    writeShim(join(bin, 'codex'), standIn, { TX_STAND_IN: 'codex' });
    writeShim(join(bin, 'claude'), standIn, { TX_STAND_IN: 'claude', TX_STAND_IN_NIGHT: '1' });
    writeFileSync(join(bin, 'systemd-inhibit'), INHIBITOR, { mode: 0o755 });
    mkdirSync(shop);
    for (const [name, text] of Object.entries(NIGHT_FILES)) writeFileSync(join(shop, name), text);
    const script = `PATH="${bin}:$PATH"; export TX_ROOT="$PWD"
      git config --global user.name Test; git config --global user.email test@example.invalid
      git init -qb main; git add .; git commit -qm First
      tx serve > /dev/null & trap 'tmux -S "$TX_TMUX_SOCKET" kill-server; kill $!; wait' EXIT
      tx spawn shop quick --cli codex; tx task wait "$(tx task add --to quick --check '${NIGHT_CHECK}' Work)"
      tx task add --id cart "Add the cart page"; tx task add --id logo "Add a logo"
      tx run --cli claude --check '${NIGHT_CHECK}' --into night --watch; tx report; tx land --yes`;
    const [program, ...args] = [...offline(), ...alone, 'sh', '-ec', script];
    return (await promisify(execFile)(program, args, { cwd: shop })).stdout;
  }

  beforeEach(() => {
    folder = mkdtempSync(join(process.env.RIG_TMP, 'install-'));
  });
  afterEach(() => remove(folder));

  for (const [from, source] of Object.entries({
    'npm pack': () => join(folder, run(ROOT, 'npm', 'pack', '--silent', '--pack-destination', folder).trim().split('\n').at(-1)),
    'a git URL': () => `git+file://${repository()}`,
  })) {
    it(`has a typed library, and runs the demo, a checked task and a night, when it came from ${from}`, async () => {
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

      const [program, ...args] = [...offline(), join(prefix, 'node_modules/.bin/tx'), 'demo'];
      const demo = spawn(program, args, {
        cwd: prefix,
        env: { HOME: prefix, PATH: `${dirname(process.execPath)}:${process.env.PATH}` },
      });
      const ended = once(demo, 'close');
      let output = '';
      for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (chunk) => (output += chunk));
      try {
        const printed = await workADayAndANight(prefix, alone);
        assert.match(printed, /done, check passed/);
        assert.match(printed, /verified · check passed on.*verified · check passed on/s);
        assert.deepEqual(run(join(prefix, 'shop'), 'git', 'log', '--format=%s', 'main').trim().split('\n').sort(), [
          'Add a logo',
          'Add the cart page',
          'First',
        ]);
        assert.match(readFileSync(join(prefix, 'shop/menu.txt'), 'utf8'), /cart\.html/);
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
