// The look-ups that a Mac uses, on this system's own ps and lsof.
import assert from 'node:assert/strict';
import { chmodSync, closeSync, openSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { procProcesses } from '../../src/system/processes-proc.ts';
import { psProcesses } from '../../src/system/processes-ps.ts';
import { QUICK, World } from '../support/world.mjs';

describe('with ps in place of /proc', () => {
  World.each({ config: QUICK });

  it('finds agents whose paths have spaces, also behind node', async function () {
    const { world } = this;
    const script = world.write('../a b/Application Support/gemini', 'setInterval(() => {}, 1000);');
    const [node, native] = ['node', 'opencode'].map((name) => join(dirname(script), name));
    for (const link of [node, native]) symlinkSync(process.execPath, link);
    await world.stage.pane('script', [node, '--no-warnings', script]);
    await world.stage.pane('native', [native, '-e', 'setInterval(() => {}, 1000)']);
    await world.serve([], { TX_PROCESSES: 'ps' });
    await world.looks(2);
    assert.deepEqual((await world.agents()).map(({ cli }) => cli).sort(), ['gemini', 'opencode']);
  });

  it('lists the other terminals when one has gone', async function () {
    const pane = await this.world.stage.pane('stays', ['sleep', '600']);
    const [pid, tty] = (await pane.format('#{pane_pid} #{pane_tty}')).split(' ');
    const gone = { pid: 99_998, tty: tty.replace(/\d+$/, '9999') };
    const trees = await psProcesses.inPanes([gone, { pid: Number(pid), tty }]);
    assert.deepEqual(
      [...trees.values()].map((tree) => tree.map((entry) => entry.pid)),
      [[], [Number(pid)]],
    );
  });

  it('does not take a ps that fails for a process that has gone', async function () {
    const broken = this.world.write('../broken/ps', '#!/bin/sh\necho "Failure calling sysctl" >&2\nexit 1\n');
    chmodSync(broken, 0o755);
    const { PATH } = process.env;
    process.env.PATH = dirname(broken);
    try {
      await assert.rejects(psProcesses.statuses([process.pid]), /ps failed: Failure calling sysctl/);
      await assert.rejects(psProcesses.inPanes([{ pid: process.pid, tty: '/dev/null' }]), /ps failed/);
    } finally {
      process.env.PATH = PATH;
    }
  });

  it('tells each of those who ask at once of its own open files', async function () {
    const path = this.world.write('a log.jsonl', '');
    const file = openSync(path, 'a');
    const pane = await this.world.stage.pane('other', ['sleep', '600']);
    const gone = this.world.start(['--version']);
    await gone.ended;
    const pids = [process.pid, Number(await pane.format('#{pane_pid}')), gone.pid];
    const answers = await Promise.all(pids.map((pid) => psProcesses.writableFiles(pid, /./)));
    closeSync(file);
    assert.deepEqual(
      answers.map((files) => files.includes(path)),
      [true, false, false],
    );
    assert.ok(answers[1].includes(await pane.format('#{pane_tty}')));
  });

  it('leaves out a file that is only being read, as does the reader of /proc', async function () {
    const paths = ['r', 'a', 'r+'].map((mode) => this.world.write(`opened with ${mode}`, ''));
    const files = paths.map((path) => openSync(path, path.split(' ').at(-1)));
    const readers = process.platform === 'linux' ? [psProcesses, procProcesses] : [psProcesses];
    const answers = await Promise.all(readers.map((reader) => reader.writableFiles(process.pid, /opened with/)));
    for (const file of files) closeSync(file);
    for (const answer of answers) assert.deepEqual(answer.toSorted(), paths.slice(1));
  });
});
