import { rmSync } from 'node:fs';
import { join } from 'node:path';

/** Puts a `tmux` in front of the real one that does something else to one command, or with '' to all. Returns the way to take it out. */
export async function meddle(world, command, script) {
  const real = (await world.exec('sh', ['-c', 'command -v tmux'])).stdout.trim();
  const path = world.write(
    join(world.bin, 'tmux.new'),
    `#!/bin/bash\nreal=${real}\nif [[ "$*" == *${command}* ]]; then ${script}; fi\nexec ${real} "$@"\n`,
  );
  await world.exec('sh', ['-c', 'chmod +x "$0" && mv "$0" "${0%.new}"', path]);
  return () => rmSync(join(world.bin, 'tmux'));
}
