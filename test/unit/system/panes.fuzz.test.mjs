import assert from 'node:assert/strict';
import fc from 'fast-check';
import { captureScreens, listPanes, readPane } from '../../../src/system/panes.ts';
import { parseScreen } from '../../../src/system/screen.ts';
import { TmuxError } from '../../../src/system/tmux.ts';
import { fakeTmux } from '../../support/fake-tmux.mjs';
import { oddText, runs } from '../../support/fuzzing.mjs';

describe('fuzzed tmux output', () => {
  const aPane = (index, fields) => ({
    pid: 7,
    start_time: 1000,
    host: 'this-host',
    session_name: 'work',
    window_activity: 2000,
    pane_tty: '/dev/pts/1',
    pane_id: `%${index}`,
    pane_pid: 100 + index,
    pane_current_path: '/',
    pane_current_command: 'sh',
    ansi: '',
    pane_dead: 0,
    pane_input_off: 0,
    pane_in_mode: 0,
    pane_synchronized: 0,
    alternate_on: 0,
    cursor_x: 0,
    cursor_y: 0,
    cursor_flag: 1,
    ...fields,
  });
  let panes;

  before(async () => {
    // A forger knows the source, so it has what another process would be told about a pane that does not exist.
    const elsewhere = await import('../../../src/system/panes.ts?copy.ts');
    const forgeries = [];
    const tmux = fakeTmux([aPane(99)], (output) => (forgeries.push(output, `\n${output}\n`), output));
    await Promise.all([elsewhere.listPanes(tmux), elsewhere.captureScreens(tmux, ['%99']), elsewhere.readPane(tmux, '%99')]);
    const text = oddText([...forgeries, '#{pane_id}', '%99', '-1-1-']);
    const fields = fc.record({
      pane_title: text,
      pane_current_path: text,
      pane_current_command: text,
      '@tx_sent': text,
      ansi: text,
      cursor_x: fc.nat(500),
      cursor_y: fc.nat(200),
      cursor_flag: fc.nat(1),
      pane_dead: fc.nat(1),
      pane_in_mode: fc.nat(2),
    });
    panes = fc.array(fields, { minLength: 1, maxLength: 4 }).map((list) => list.map((each, index) => aPane(index, each)));
  });

  const cursorOf = (pane) => ({ x: pane.cursor_x, y: pane.cursor_y, visible: pane.cursor_flag === 1 });
  const shown = ({ lines, cursor }) => [lines.join('\n').trimEnd(), cursor];
  const screenOf = (pane) => shown(parseScreen(pane.ansi, cursorOf(pane)));
  function checkPane({ id, pid, title, cwd, dead, inMode, cursor, fingerprint }, real) {
    assert.deepEqual(
      [id, pid, title, cwd, dead, inMode, cursor],
      [
        real.pane_id,
        real.pane_pid,
        real.pane_title,
        real.pane_current_path,
        !!real.pane_dead,
        !!real.pane_in_mode,
        cursorOf(real),
      ],
    );
    // It goes back to tmux inside a format.
    assert.doesNotMatch(fingerprint, /[#,{}'"\s]/);
  }

  it('lets no title, path or screen forge a pane or change another', async () => {
    const holds = async (real) => {
      const tmux = fakeTmux(real);
      const ids = real.map((pane) => pane.pane_id);
      const [listed, screens] = [await listPanes(tmux), await captureScreens(tmux, ids)];
      assert.deepEqual([listed.map(({ id }) => id), [...screens.keys()]], [ids, ids]);
      for (const [index, pane] of real.entries()) {
        const read = await readPane(tmux, pane.pane_id);
        for (const each of [listed[index], read.pane]) checkPane(each, pane);
        for (const each of [screens.get(pane.pane_id), read.screen]) assert.deepEqual(shown(each), screenOf(pane));
      }
    };
    await fc.assert(fc.asyncProperty(panes, holds), runs(100));
  });

  it('gives only whole panes when it is cut short', async () => {
    const holds = async (real, where) => {
      const tmux = fakeTmux(real, (output) => output.slice(0, where % (output.length + 1)));
      const listed = await listPanes(tmux).catch((error) => (assert.ok(error instanceof TmuxError, error), []));
      listed.forEach((pane, index) => checkPane(pane, real[index]));
      const ids = real.map((pane) => pane.pane_id);
      for (const [id, screen] of await captureScreens(tmux, ids))
        assert.deepEqual(shown(screen), screenOf(real[ids.indexOf(id)]));
    };
    await fc.assert(fc.asyncProperty(panes, fc.nat(), holds), runs(100));
  });
});
