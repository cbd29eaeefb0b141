import { rmSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Puts a script in front of the real `program`, which runs first when the arguments contain `words`. The script has the real
 * program in `$real`, and that runs afterwards unless the script exits. Returns the way to take the script out.
 */
export async function meddle(world, program, words, script) {
  const real = (await world.exec('sh', ['-c', `command -v ${program}`])).stdout.trim();
  const path = world.write(
    join(world.bin, `${program}.new`),
    `#!/bin/bash\nreal=${real}\nif [[ "$*" == *${words}* ]]; then ${script}; fi\nexec ${real} "$@"\n`,
  );
  await world.exec('sh', ['-c', 'chmod +x "$0" && mv "$0" "${0%.new}"', path]);
  return () => rmSync(join(world.bin, program));
}
