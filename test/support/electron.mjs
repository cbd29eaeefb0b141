// A desktop editor runs `tx` on its own binary, which is Electron in Node's mode.
import { join } from 'node:path';

/** Under this environment every `tx`, and each one that it starts, runs as it would there. */
export const ELECTRON = {
  NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'electron-preload.cjs'))}`,
  ELECTRON_RUN_AS_NODE: '1',
};

/** Call it before anything is started. It covers the world's own `tx`, its background owner, and the `tx` of every pane. */
export async function underElectron(world) {
  Object.assign(world.env, ELECTRON);
  // An editor drops NODE_OPTIONS from its extensions' environment, so the panes get it from tmux.
  await world.stage.tmux('set-environment', '-g', 'NODE_OPTIONS', ELECTRON.NODE_OPTIONS);
}
