// A tiny project whose `npm test` fails until an agent writes `sum.js`.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const MENDED = 'module.exports = (a, b) => a + b;';
const TEST = `const sum = require('node:fs').existsSync('sum.js') ? require('./sum.js') : (a, b) => a - b;
if (sum(2, 3) !== 5) {
  console.error('\\x1b[31msum(2, 3): expected 5, got ' + sum(2, 3) + '\\x1b[0m');
  process.exit(1);
}
`;

export function writeProject(world) {
  world.write('package.json', { scripts: { test: 'node test.js' } });
  world.write('test.js', TEST);
}

/** The step of the scripted model with which each CLI mends the project in a folder. */
export const EDITS = {
  claude: (folder) => ({ tool: { name: 'Write', input: { file_path: join(folder, 'sum.js'), content: `${MENDED}\n` } } }),
  codex: () => ({ run: `echo '${MENDED}' > sum.js` }),
};

/** This stands for the person who lets Claude Code edit without asking. */
export function allowEdits(world) {
  const config = JSON.parse(readFileSync(world.workspace.userConfig, 'utf8'));
  const claude = { ...config.clis.claude, args: ['--permission-mode', 'acceptEdits'] };
  world.write(world.workspace.userConfig, { ...config, clis: { ...config.clis, claude } });
}
