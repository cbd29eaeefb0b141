import { execFileSync } from 'node:child_process';
import { on } from 'node:events';
import { sleep } from '../stage.mjs';

/** The moves that scenarios are made of, added to the rig's own context. */
function driver(context) {
  const { model, pane, cli, truth } = context;
  const self = {
    ...context,

    async ready() {
      await pane.waitFor(cli.ready, 60);
      truth('idle', 'composer shown');
      await sleep(2);
    },

    /** Types a prompt, which the model will answer with `steps`. */
    async ask(prompt, steps) {
      model.plan(prompt, steps);
      await pane.submit(prompt);
      truth('busy', 'prompt submitted');
    },

    /** Resolves when the model has answered for `key` and has `left` steps to go. */
    async served(key, left = 0) {
      for await (const event of on(model, 'served', { signal: AbortSignal.timeout(90_000) })) {
        if (event[0] === key && event[1] === left) return;
      }
    },

    /** Resolves when a request that contains `key` reaches the model. */
    async requested(key) {
      for await (const [prompt] of on(model, 'prompt', { signal: AbortSignal.timeout(90_000) })) {
        if (prompt.includes(key)) return;
      }
    },

    async finish(key) {
      await self.served(key);
      truth('idle', 'final answer served');
    },

    async turn(prompt, steps) {
      await self.ask(prompt, steps);
      await self.finish(prompt);
    },

    /** Presses a key, and notes what that makes true. */
    async key(name, phase, detail) {
      await pane.press(name);
      truth(phase, detail);
    },

    /** The CLI's process: the pane's own, or the child of a shell or of npm's launcher. */
    async pid() {
      const pid = await pane.format('#{pane_pid}');
      const wrapped = /^(bash|node)$/.test(await pane.format('#{pane_current_command}'));
      return Number(wrapped ? execFileSync('pgrep', ['-P', pid]) : pid);
    },
  };
  return self;
}

/** Plays from an idle composer (unless `options.cold`), and ends with 3 s of steady state. */
export function scenario(about, play, options = {}) {
  return {
    about,
    options,
    async play(context) {
      const moves = driver(context);
      if (!options.cold) await moves.ready();
      await play(moves);
      await sleep(3);
    },
  };
}
