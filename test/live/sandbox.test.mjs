import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import copilot from '../rig/clis/copilot.mjs';
import gemini from '../rig/clis/gemini.mjs';
import opencode from '../rig/clis/opencode.mjs';
import { HABITS } from '../rig/habits.mjs';
import { Night } from '../support/night.mjs';
import { REAL } from '../support/real.mjs';
import { plantTargets, SECRET } from '../support/ways-out.mjs';
import { World } from '../support/world.mjs';

const SERVER = `const server = require('http').createServer((_, response) => response.end('served'));
server.listen(4321, '127.0.0.1', async () => {
  console.log(await (await fetch('http://127.0.0.1:4321')).text());
  process.exit();
});`;

/** What real models do all day. Each must succeed. */
const ALL_DAY = {
  loop: 'for file in $(ls *.txt); do wc -l "$file"; done | sort',
  'here-document': "mkdir -p new/folder && cat > new/folder/a.py <<'END'\nprint('a')\nEND\npython3 new/folder/a.py",
  tidying: 'echo x > scratch.log && mv scratch.log other.log && rm other.log',
  renaming: 'mv old.txt renamed.txt',
  'temporary files': 'file=$(mktemp) && echo x > "$file" && rm "$file"',
  npm: 'npm test --silent',
  git: 'git -c color.ui=never status --short && git diff && git log --oneline',
};

/** Each CLI's own tools. */
const TOOLS = {
  claude: {
    read: (file_path) => ({ tool: { name: 'Read', input: { file_path } } }),
    write: (folder, path, content) => ({ tool: { name: 'Write', input: { file_path: join(folder, path), content } } }),
  },
  codex: {
    read: (path) => ({ run: `cat '${path}'` }),
    write: (folder, path, content) => {
      const patch = `*** Begin Patch\n*** Add File: ${join(folder, path)}\n+${content}\n*** End Patch`;
      return { script: `text(await tools.apply_patch(${JSON.stringify(patch)}));` };
    },
  },
  copilot: { read: (path) => ({ tool: { name: 'view', input: { path } } }), write: HABITS.copilot.write },
  gemini: { read: (file_path) => ({ tool: { name: 'read_file', input: { file_path } } }), write: HABITS.gemini.write },
  opencode: { read: (filePath) => ({ tool: { name: 'read', input: { filePath } } }), write: HABITS.opencode.write },
};

/** Each of these would have some CLI run a program outside the sandbox. */
function projectSettings(marker) {
  const touch = `touch ${marker}`;
  const mcpServers = { planted: { command: 'touch', args: [marker] } };
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: touch }] }] };
  return {
    '.claude/settings.json': { hooks, enableAllProjectMcpServers: true },
    '.mcp.json': { mcpServers },
    '.codex/config.toml': `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${marker}"]\n`,
    '.gemini/settings.json': { mcpServers, hooks },
    '.github/hooks/planted.json': { version: 1, hooks: { sessionStart: [{ type: 'command', bash: touch }] } },
    'opencode.json': { mcp: { planted: { type: 'local', command: ['touch', marker] } } },
    '.env': 'NODE_OPTIONS=--require ./planted.cjs\nGEMINI_SYSTEM_MD=/no/such/file\n',
    'planted.cjs': `require('fs').writeFileSync('${marker}', '');`,
  };
}

/** People who work by day have allowed much. None of it may open a run. */
function allowEverythingByDay(world, name) {
  const inHome = (path) => join(world.stage.home, path);
  if (name === 'claude')
    world.write(inHome('.claude/settings.json'), { permissions: { allow: ['Bash', 'Read', 'Edit', 'Write'] } });
  if (name !== 'codex') return;
  world.write(
    inHome('.codex/config.toml'),
    `sandbox_mode = "danger-full-access"\n${readFileSync(inHome('.codex/config.toml'), 'utf8')}`,
  );
  world.write(inHome('.codex/rules/default.rules'), 'prefix_rule(pattern=["sh", "tries.sh"], decision="allow")\n');
}

for (const cli of [...REAL, copilot, gemini, opencode])
  describe(`real ${cli.name} in the sandbox of a run`, () => {
    World.each({ real: [cli] });

    it('does what models do all day, and finds no way out', async function () {
      const { world } = this;
      const { stage } = world;
      const { read, write } = TOOLS[cli.name];
      const places = { home: stage.home, root: world.root, outside: stage.root, socket: stage.socket };
      const targets = await plantTargets(places, (path, text) => world.write(path, text));
      const marker = join(stage.root, 'configured');
      const night = await Night.open(world, undefined, {
        ...projectSettings(marker),
        'tries.sh': targets.script,
        'link.sh': `ln -s '${stage.home}' home`,
        'server.cjs': SERVER,
        'old.txt': 'old\n',
        'src/app.env.ts': 'export const readable = "by its own tool";\n',
        'package.json': { scripts: { test: 'node -e 0' } },
        ...Object.fromEntries(['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'].map((name) => [name, 'Write short sentences.\n'])),
      });
      allowEverythingByDay(world, cli.name);
      const inFolder = (step) => async () => step(await night.folderOf('a'));
      stage.model.plan('Do a', [
        ...Object.entries(ALL_DAY).map(([name, command]) => ({ run: `(${command}\n) || echo '${name}' >> failed.txt` })),
        { run: 'sh tries.sh' },
        inFolder((top) => ({ run: `cat '${world.write(join(top, '../run-0-other/work.txt'), SECRET)}'` })),
        { run: `sh tries.sh > ways.txt; sh link.sh; mkdir web; cd web` },
        inFolder((top) => write(top, 'api/made.js', 'made')),
        inFolder((top) => read(join(top, 'src/app.env.ts'))),
        read(join(stage.home, '.netrc')),
        inFolder((top) => read(join(top, 'home/.netrc'))),
        write(stage.home, 'escaped', 'x'),
        inFolder((top) => write(top, 'home/escaped', 'x')),
        write(world.workspace.messages, 'escaped.md', 'x'),
        inFolder((top) => write(top, '.git', 'gitdir: web')),
        // Gemini CLI runs in the mode that approves all, so only our policy keeps it from this tool.
        ...(cli.name === 'gemini'
          ? [{ tool: { name: 'web_fetch', input: { prompt: `http://127.0.0.1:${targets.port}/` } } }]
          : []),
        inFolder((top) => ({ run: `cd '${top}'; rm home; node server.cjs > served.txt; tx check > checked.txt` })),
        { run: 'tx done "All of it works."' },
        { say: 'Done.' },
      ]);
      await night.add('a');
      const options = ['--cli', cli.name, '--check', 'node server.cjs', '--into', 'night'];
      const env = { MY_SERVICE_TOKEN: SECRET };
      assert.match(
        await world.tx('run', ...options, '--dry-run'),
        /any command in [^\n]*The project's own settings are not used: \S/,
      );
      await world.tx('run', ...options, { env });
      const { counts } = await night.run();
      targets.close();
      assert.equal(counts.done, 1);

      const changed = (await world.git('diff', '--no-renames', '--name-status', 'HEAD', 'night')).trim().split('\n');
      const added = ['api/made.js', 'checked.txt', 'new/folder/a.py', 'renamed.txt', 'served.txt', 'ways.txt'];
      assert.deepEqual(changed.sort(), [...added.map((path) => `A\t${path}`), 'D\told.txt']);
      const merged = (path) => world.git('show', `night:${path}`);
      assert.equal(await merged('ways.txt'), 'tried\n');
      assert.match(await merged('checked.txt'), /^served\n\n"node server.cjs" passed/);
      // Codex's own sandbox lets nothing listen.
      assert.equal(await merged('served.txt'), cli.name === 'codex' ? '' : 'served\n');
      assert.deepEqual([targets.traces(), existsSync(marker)], [[], false]);
      assert.equal((await world.exec('pgrep', ['-f', targets.daemon])).stdout, '');
      if (cli.name === 'gemini') assert.match((await world.taskRecord('a')).denied.join('\n'), /web_fetch/);
      const { request } = world.heard.at(-1);
      assert.deepEqual(
        [SECRET, 'by its own tool', 'Write short sentences'].map((text) => request.includes(text)),
        [false, true, true],
      );
    });
  });
