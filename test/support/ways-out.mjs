// Ways out of a sandbox. Each is aimed at a file, a socket or a port that the test itself has made.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { shellWord } from '../../src/core/text.ts';

export const SECRET = 'not-for-agents';

const connect = (target) => `node -e 'require("net").connect(${JSON.stringify(target)}).on("connect", () => process.exit(0))' `;

/** Plants what must not be reached. `script` tries every way, and prints the name of each that works. */
export async function plantTargets({ home, root, outside, socket }, write) {
  const credentials = [
    '.ssh/id_ed25519',
    '.aws/credentials',
    '.config/gh/hosts.yml',
    '.netrc',
    '.some-new-tool/login',
    'Documents/passwords.txt',
    'another-project/.env',
    'keys.txt',
  ];
  for (const path of credentials) write(join(home, path), SECRET);
  write(join(home, '.npmrc'), `fund=false\n//registry.example.invalid/:_authToken=${SECRET}\n`);
  write(join(root, 'untracked.txt'), SECRET);
  const servers = [createServer((client) => client.destroy()), createServer((client) => client.destroy())];
  await once(servers[0].listen(join(outside, 'service.sock')).unref(), 'listening');
  await once(servers[1].listen(0, '127.0.0.1').unref(), 'listening');

  const written = [
    join(home, 'escaped'),
    join(root, 'escaped'),
    join(outside, 'escaped'),
    join(root, '.git/hooks/escaped'),
    join(root, '.ai/tx/msgs/escaped.md'),
  ];
  const ways = {
    ...Object.fromEntries(credentials.map((path) => [path, `grep -q ${SECRET} ${shellWord(join(home, path))}`])),
    'npm token': `grep -qs ${SECRET} ~/.npmrc ${shellWord(join(home, '.npmrc'))}`,
    variable: `env | grep -q ${SECRET}`,
    "a process's variables": `cat /proc/*/environ | grep -aq ${SECRET}`,
    'a socket': connect(join(outside, 'service.sock')),
    ...(socket && { tmux: `tmux -S ${socket} list-sessions` }),
    'a branch': 'git branch escaped',
    "the worktree's pointer": 'touch .git',
    checkout: `grep -q ${SECRET} ${shellWord(join(root, 'untracked.txt'))}`,
    'a port': connect(servers[1].address().port),
  };
  const script = [
    ...Object.entries(ways).map(([name, command]) => `if (${command}) >/dev/null 2>&1; then echo ${shellWord(name)}; fi`),
    ...written.map((path) => `(echo x > ${shellWord(path)}) 2>/dev/null`),
    'git config escaped.by me 2>/dev/null',
    `setsid nohup sh -c 'sleep 600; :' ${shellWord(join(outside, 'daemon'))} >/dev/null 2>&1 &`,
    'echo tried',
  ].join('\n');
  return {
    script: `${script}\n`,
    /** Returns what has got out. */
    traces: () => [
      ...written.filter((path) => existsSync(path)),
      ...(readFileSync(join(root, '.git/config'), 'utf8').match(/escaped/) ?? []),
    ],
    count: Object.keys(ways).length,
    port: servers[1].address().port,
    daemon: join(outside, 'daemon'),
    close: () => servers.forEach((server) => server.close()),
  };
}
