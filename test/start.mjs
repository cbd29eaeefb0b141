// `npm start`: sets up, builds, and opens the extension on the demo. With no editor, it shows the demo's live table.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { Missing, packages, program, ROOT, run, which } from './setup.mjs';

const TX = join(ROOT, 'dist/tx.js');

function openDesktop(editor, folder) {
  console.log(`Opening ${editor}. Close its window, or press Ctrl-C, to end the demo.`);
  const args = ['--new-window', '--wait', '--disable-workspace-trust', `--extensionDevelopmentPath=${ROOT}`, folder];
  return spawn(editor, args, { stdio: 'inherit' });
}

/** code-server cannot load an extension from a folder by argument, so it gets the package, in a profile that goes with the demo. */
function openInBrowser(editor, folder) {
  const cwd = join(dirname(folder), 'editor');
  mkdirSync(cwd);
  copyFileSync(join(ROOT, 'tx-squirrel.vsix'), join(cwd, 'extension.vsix'));
  // Relative paths and its own `node` first, as conda-forge's launcher needs.
  const options = { cwd, stdio: 'inherit', env: { ...process.env, PATH: [dirname(editor), process.env.PATH].join(delimiter) } };
  const profile = ['--config', 'config.yaml', '--user-data-dir', 'data', '--extensions-dir', 'extensions'];
  run(editor, [...profile, '--install-extension', 'extension.vsix'], options);
  console.log(`Open the address below in a browser. The password is in ${join(cwd, 'config.yaml')}. Ctrl-C ends the demo.`);
  return spawn(editor, [...profile, '--bind-addr', '127.0.0.1:0', '--disable-workspace-trust', folder], options);
}

async function start() {
  packages();
  program(['tmux']);
  const hasDisplay = process.platform === 'darwin' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  const desktop = hasDisplay && which('code', 'code-insiders', 'cursor', 'windsurf', 'codium');
  const browser = !desktop && (process.env.CODE_SERVER ?? which('code-server'));
  if (!run('npm', ['run', '--silent', browser ? 'package' : 'build'])) process.exit(1);

  const hasEditor = desktop || browser;
  if (!hasEditor) console.log('No editor was found, so here is the demo in the terminal.');
  const demo = spawn(process.execPath, [TX, 'demo'], { stdio: ['ignore', hasEditor ? 'pipe' : 'inherit', 'inherit'] });
  const children = [demo];
  const end = () => children.forEach((child) => child.kill());
  process.on('SIGINT', end).on('SIGTERM', end);
  if (hasEditor) {
    createInterface({ input: demo.stdout }).on('line', (line) => {
      const folder = children.length === 1 && /^DEMO: simulated agents in (.*)\. Ctrl-C/.exec(line)?.[1];
      if (folder) children.push((desktop ? openDesktop : openInBrowser)(hasEditor, folder).on('exit', end));
    });
  }
  [process.exitCode] = await once(demo, 'exit');
  end();
}

await start().catch((error) => {
  console.error(error instanceof Missing ? `Cannot start. It needs ${error.message}` : error);
  process.exitCode = 1;
});
