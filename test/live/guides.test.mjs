// Runs each shell command of the guides as it is printed, in order, on real Claude Code.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeShim } from '../../src/storage/shim.ts';
import claude from '../rig/clis/claude.mjs';
import { Night } from '../support/night.mjs';
import { obey } from '../support/real.mjs';
import { ROOT, TX, World } from '../support/world.mjs';

const PACKAGE = { name: 'shop', version: '1.0.0', scripts: { test: 'sh check.sh' } };
const LOCK = { name: 'shop', lockfileVersion: 3, packages: { '': { name: 'shop' } } };
/** The guides tell their reader where each of these blocks goes. */
const FILES = {
  'overnight markdown': 'backlog.md',
  'checked-tasks json': '.tx/config.json',
  'watching json': '../.config/tx/config.json',
};

describe('the guides', () => {
  World.each({ real: [claude] });
  beforeEach(async function () {
    const { world } = this;
    writeShim(join(world.bin, 'tx'), TX, {});
    await Night.open(world, undefined, {
      'package.json': PACKAGE,
      'package-lock.json': LOCK,
      '.gitignore': '.env\nnode_modules\n',
    });
    world.write('.env', 'KEY=1\n');
  });

  /** Returns all that the commands printed. `before` is called with each command, for what the reader would wait for. */
  async function follow(world, guide, before = () => {}) {
    const blocks = [...readFileSync(join(ROOT, `docs/guides/${guide}.md`), 'utf8').matchAll(/^```(\w*)\n(.*?)^```/gms)];
    const write = ([, language, text]) => FILES[`${guide} ${language}`] && world.write(FILES[`${guide} ${language}`], text);
    blocks.filter(([, language]) => language === 'markdown').forEach(write);
    let printed = '';
    for (const block of blocks) {
      write(block);
      for (const command of block[1] === 'sh' ? block[2].trim().split('\n') : []) {
        await before(command);
        const { status, stdout, stderr } = await world.exec('sh', ['-c', command]);
        printed += `$ ${command}\n${stdout}${stderr}`;
        assert.equal(status, 0, printed);
      }
    }
    return printed;
  }

  it('show what an agent needs', async function () {
    const { world } = this;
    world.stage.model.plan('Plan the shop', [{ say: 'Shall I use Postgres?' }]);
    const pane = await world.stage.agent(claude, 'work');
    await pane.submit('Plan the shop');
    await pane.waitFor(/Postgres/);
    assert.match(await follow(world, 'watching'), /\$ tx peek claude.*Shall I use Postgres\?.*\$ tx state --all.*work/s);
  });

  it('give a task that is checked, and show that the set-up is sound', async function () {
    const { world } = this;
    world.stage.model.plan("Mend the cart's total", [obey, { say: 'It is mended.' }]);
    assert.match(await follow(world, 'checked-tasks'), /\$ tx report.*1 done with a passed check.*\$ tx trust.*npm test/s);
    assert.match(await follow(world, 'troubleshooting'), /✔ tmux/);
  });

  it('run a backlog overnight, review it and land it', async function () {
    const { world } = this;
    const work = (key, script) => world.stage.model.plan(key, [{ run: `${script}; tx done "It is done."` }]);
    work('Use bold type', 'echo bold > highlight.txt');
    work('user: Add a search box', 'echo box > search.txt');
    work('user: Highlight the matches', 'echo yellow > highlight.txt');
    work('user: Describe searching', 'echo how > readme.txt');
    await follow(world, 'overnight');
    assert.match(await follow(world, 'morning'), /\$ tx report.*verified.*\$ git log.*\+yellow/s);
    assert.equal(await world.git('log', '--format=%s'), 'Highlight the matches\nAdd a search box\nFirst\n');
    assert.equal(readFileSync(join(world.root, 'highlight.txt'), 'utf8'), 'bold\n');
  });

  it('let agents work as a team', async function () {
    const { world } = this;
    world.stage.model.plan('Task from the user', [obey, { say: 'Built.' }]);
    world.stage.model.plan('Task from starter', [obey, { say: 'Reviewed.' }]);
    const printed = await follow(world, 'teams', (command) => command.startsWith('tx stop') && world.notice(/has finished/));
    assert.match(printed, /\$ tx msg\n.*The box belongs in the header/s);
  });
});
