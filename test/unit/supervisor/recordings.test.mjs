import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { score } from '../../rig/truth.mjs';
import { scratchEach, TASK } from '../../support/fixtures.mjs';
import { readRecording, RECORDINGS, replay } from '../../support/replay.mjs';

const names = ['claude', 'codex'].flatMap((cli) =>
  readdirSync(join(RECORDINGS, cli)).map((file) => `${cli}/${basename(file, '.jsonl')}`),
);

/** The recorded prompts were typed by the driver, so the task is made to begin after them. */
const withTask = (now) => ({ enlisted: true, task: { ...TASK, startedAt: now + 500 } });
const rewritten = (name, change) => readRecording(name).flatMap((event) => change(event) ?? []);
const withoutStatusFile = (event) => (event.path?.includes('.claude/sessions') ? undefined : event);
const pins = ({ samples }) => [...new Set(samples.flatMap(({ log }) => log ?? []))];

function assertTrue({ truths, samples }) {
  const { mistakes, flickers, judged } = score(truths, samples);
  assert.ok(Object.keys(judged).length > 0);
  assert.deepEqual({ mistakes, flickers }, { mistakes: {}, flickers: 0 });
}

describe('recordings of the real CLIs', () => {
  scratchEach();

  for (const name of names) {
    it(`${name}: every state is true, without a flicker`, async function () {
      assertTrue(await replay(readRecording(name), this.runtime()));
    });
  }

  const stories = {
    'claude/permission-prompt': 'ready working blocked/permission working ready',
    'codex/permission-prompt': 'ready working blocked/permission working ready',
    'claude/question': 'ready working blocked/question working ready',
    'codex/question': 'ready working blocked/question working ready',
    'claude/slash-local': 'ready working ready blocked/dialog ready blocked/dialog ready',
    'claude/queued-prompt': 'ready working ready',
    'codex/queued-prompt': 'ready working ready',
    'codex/subagent': 'ready working ready',
    'claude/startup-dialog': 'blocked/dialog initializing ready working ready',
    'claude/rate-limit': 'ready working blocked/usage-limit',
    'codex/rate-limit': 'ready working blocked/usage-limit',
    'claude/api-error': 'ready working error/turn-failed',
    'claude/frozen': 'ready working distracted/frozen working ready',
    'codex/frozen': 'ready working distracted/frozen working ready',
    'claude/clean-exit': 'ready working ready killed',
    'codex/clean-exit': 'ready working ready killed',
    'claude/crash': 'ready working error/crashed',
    'codex/resume': 'ready working error/crashed initializing ready working ready',
  };
  for (const [name, story] of Object.entries(stories)) {
    it(`${name}: ${story}`, async function () {
      assert.equal((await replay(readRecording(name), this.runtime())).history.join(' '), story);
    });
  }

  describe('with a task open', () => {
    for (const name of names.filter((each) =>
      /long-|subagent|permission-prompt|question$|hang|frozen|rate-limit|narrow/.test(each),
    )) {
      it(`${name}: no key is asked for`, async function () {
        assert.deepEqual((await replay(readRecording(name), this.runtime(), { given: withTask })).effects, []);
      });
    }

    for (const name of names.filter((each) => /interrupt|denied/.test(each))) {
      it(`${name}: no nudge overrides the person`, async function () {
        const { effects, history } = await replay(readRecording(name), this.runtime(), { given: withTask, afterMs: 30_000 });
        assert.deepEqual([effects, history.at(-1)], [[], 'blocked/person']);
      });
    }

    for (const cli of ['claude', 'codex']) {
      it(`${cli}: a hang is stalled and interrupted, and a long tool is not`, async function () {
        const runtime = this.runtime();
        const { effects, history } = await replay(readRecording(`${cli}/hang`), runtime, {
          given: withTask,
          policy: { ...runtime.config.policy, stallMs: 8000 },
        });
        assert.deepEqual([history.at(-1), new Set(effects)], ['distracted/stalled', new Set(['interrupt'])]);
      });

      it(`${cli}: a tool that outlasts the stall threshold is working`, async function () {
        const runtime = this.runtime();
        const { history } = await replay(readRecording(`${cli}/long-tool`), runtime, {
          given: withTask,
          policy: { ...runtime.config.policy, stallMs: 8000 },
        });
        assert.deepEqual(history, ['ready', 'working']);
      });

      it(`${cli}: a compaction that outlasts the stall threshold is working`, async function () {
        const runtime = this.runtime();
        const { history } = await replay(readRecording(`${cli}/compact`), runtime, {
          policy: { ...runtime.config.policy, stallMs: 3500, lookIntervalMs: 500 },
        });
        assert.equal(history.join(' '), 'ready working ready working ready working ready');
      });

      it(`${cli}: a failed turn is a distraction`, async function () {
        const { history } = await replay(readRecording(`${cli}/api-error`), this.runtime(), { given: withTask, afterMs: 10_000 });
        assert.equal(history.at(-1), 'distracted/turn-failed');
      });

      it(`${cli}: a background shell excuses the silence`, async function () {
        const runtime = this.runtime();
        const { samples, truths } = await replay(readRecording(`${cli}/background-shell`), runtime, {
          given: withTask,
          policy: { ...runtime.config.policy, distractionMs: 4000 },
        });
        const endedAt = truths.findLast(({ phase }, index) => phase === 'idle' && index < 4).at;
        assert.equal(samples.find(({ at }) => at > endedAt + 6000).state, 'working');
      });
    }
  });

  describe('pins', () => {
    for (const [name, count] of Object.entries({
      'claude/clear': 2,
      'codex/clear': 2,
      'codex/rewind': 2,
      'codex/subagent': 1,
      'codex/resume': 1,
      'codex/daemon-turn': 0,
    })) {
      it(`${name}: ${count} in all`, async function () {
        assert.equal(pins(await replay(readRecording(name), this.runtime())).length, count);
      });
    }

    it('stays with the parent when three newer logs name it as theirs', async function () {
      const child = readRecording('codex/subagent')
        .find(({ text }) => text?.includes('parent_thread_id'))
        .path.slice(-42, -6);
      const copies = (text) => ['1', '2'].map((digit) => text.replaceAll(child, child.slice(0, -1) + digit));
      const events = rewritten('codex/subagent', (event) => {
        if (event.tree)
          return {
            ...event,
            tree: event.tree.map((entry) => ({ ...entry, open: [...entry.open, ...entry.open.flatMap(copies)] })),
          };
        return event.path?.includes(child) ? [event, ...copies(JSON.stringify(event)).map((text) => JSON.parse(text))] : event;
      });
      const runtime = this.runtime();
      const result = await replay(events, runtime);
      assertTrue(result);
      assert.deepEqual(
        [runtime.records.agents().length, pins(result)],
        [1, [join(this.workspace.env.HOME, events.find(({ path }) => path).path)]],
      );
    });

    it("says so when a daemon's log cannot be told", async function () {
      assert.match((await replay(readRecording('codex/daemon-turn'), this.runtime())).facts.doubt, /shared daemon/);
    });

    it("takes no sibling's log, before its own exists or after /clear, whatever its arguments say", async function () {
      const sibling = '00000000-0000-4000-8000-000000000000';
      const text = `${JSON.stringify({ type: 'user', message: { content: 'Say hello' }, timestamp: '2030-01-01T00:00:00Z' })}\n`;
      const events = rewritten('claude/clear', (event) => {
        if (event.kind === 'processes')
          return { ...event, tree: event.tree.map((entry) => ({ ...entry, argv: ['claude', '--resume', sibling] })) };
        const write = { t: event.t, kind: 'append', path: `.claude/projects/-home-dev-project/${sibling}.jsonl`, text };
        return event.kind === 'truth' ? [event, write] : event;
      });
      const result = await replay(events, this.runtime());
      assertTrue(result);
      assert.deepEqual(
        pins(result).map((path) => path.includes(sibling)),
        [false, false],
      );
    });
  });

  describe('changed as the field changes them', () => {
    it('an unknown spinner and a nine-line footer change nothing', async function () {
      const footer = '\n  custom footer'.repeat(9);
      const events = rewritten('claude/long-tool', (event) =>
        event.ansi ? { ...event, ansi: event.ansi.replace(/[·✢*✶✻✽]|esc to interrupt/g, '☃') + footer } : event,
      );
      assert.equal((await replay(events, this.runtime())).history.join(' '), 'ready working ready');
    });

    for (const [showing, change, wanted] of [
      ['its timer', (ansi) => ansi, 'ready working distracted/frozen ready'],
      ['its transcript', () => '  Showing detailed transcript', 'ready working ready'],
    ]) {
      it(`a long thought in a pane that stands still on ${showing}: ${wanted}`, async function () {
        const still = (event) => (event.t > 6000 ? undefined : event.t > 4500 ? { ...event, ansi: change(event.ansi) } : event);
        const events = rewritten('claude/long-think', (event) => (event.ansi && event.t < 28_000 ? still(event) : event));
        assert.equal((await replay(events, this.runtime())).history.join(' '), wanted);
      });
    }

    for (const cli of ['claude', 'codex']) {
      it(`${cli}, first seen a whole interval after its start, is ready at that look`, async function () {
        const { samples } = await replay(
          rewritten(`${cli}/draft`, (event) => (event.kind === 'screen' && event.t < 300 ? { ...event, t: 300 } : event)).sort(
            (a, b) => a.t - b.t,
          ),
          this.runtime(),
        );
        assert.equal(samples.find(({ state }) => state !== 'absent').state, 'ready');
      });
    }

    it('a process named after its version, under two wrappers, is recognised', async function () {
      const wrap = ([entry, ...rest]) => [
        { pid: 2, parent: 1, name: 'zsh', open: [] },
        { pid: 3, parent: 2, name: 'direnv', open: [] },
        { ...entry, parent: 3, name: '2.1.29', argv: ['/home/dev/.local/share/claude/versions/2.1.29'] },
        ...rest,
      ];
      assertTrue(
        await replay(
          rewritten('claude/simple-turn', (event) => (event.tree ? { ...event, tree: wrap(event.tree) } : event)),
          this.runtime(),
        ),
      );
    });

    for (const scenario of ['simple-turn', 'tool-chain', 'long-think', 'permission-prompt', 'question', 'interrupt', 'clear']) {
      it(`claude/${scenario} is true without a status file, as in old releases`, async function () {
        assertTrue(await replay(rewritten(`claude/${scenario}`, withoutStatusFile), this.runtime()));
      });
    }

    for (const scenario of [
      'tool-chain',
      'long-tool',
      'permission-denied',
      'question',
      'question-async',
      'api-error',
      'rate-limit',
      'interrupt',
      'clear',
      'slash-local',
      'subagent',
    ]) {
      it(`codex/${scenario} is true from the pane alone, as under the daemon`, async function () {
        const holdingNothing = (event) =>
          event.tree ? { ...event, tree: event.tree.map((entry) => ({ ...entry, open: [] })) } : event;
        assertTrue(await replay(rewritten(`codex/${scenario}`, holdingNothing), this.runtime()));
      });
    }

    it('a failed turn under the daemon stays failed while a status line shows below it', async function () {
      const events = rewritten('codex/api-error', (event) => {
        if (event.tree) return { ...event, tree: event.tree.map((entry) => ({ ...entry, open: [] })) };
        return event.ansi ? { ...event, ansi: event.ansi.replace(/(■.*\n.*\n)/, '$1• Reconnecting to server… (1s)') } : event;
      });
      assertTrue(await replay(events, this.runtime()));
    });

    it('a log that stops making sense gives way to the pane, with a warning', async function () {
      const garbled = (event) =>
        event.kind === 'append' && event.t > 4000 ? { ...event, text: '\0\x01 not JSON\n'.repeat(5) } : event;
      const result = await replay(rewritten('codex/tool-chain', garbled), this.runtime());
      assertTrue(result);
      assert.match(result.facts.warning, /stopped making sense/);
    });
  });
});
