import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { boundedCommands, reportingCommands } from '../../../../src/adapters/check-commands.ts';
import { answerHook } from '../../../../src/adapters/copilot/hook.ts';
import { scratchEach } from '../../../support/fixtures.mjs';

const commands = reportingCommands(['tx', "'/a b/tx'"]);

describe('the hook of a spawned Copilot CLI', () => {
  const decide = (command) =>
    answerHook({ toolName: 'bash', toolArgs: { command } }, { commands, cwd: '/my shop' }).permissionDecision;

  for (const command of [
    'tx done',
    'tx done "It works; see (a) & <b>, or \\$5."',
    "'/a b/tx' done --task a1 'so $x'",
    "tx done - <<'END'\n# Notes\n$(not run) ENDING\nEND",
    'cd "/my shop" && tx msg --to core hello 2>&1',
  ])
    it(`allows ${JSON.stringify(command)}`, () => assert.equal(decide(command), 'allow'));

  for (const command of [
    'tx stop worker',
    'tx doner',
    'tx done; rm x',
    'tx done && rm x',
    'tx done\nrm x',
    'tx done "$(rm x)"',
    'tx done "`rm x`"',
    'tx done "a\\\\"; rm x; "',
    'tx done > file',
    'tx done - <<END\n$(rm x)\nEND',
    "tx done - <<'END'\nEND\nrm x\nEND",
    'cd /elsewhere && tx done',
  ])
    it(`leaves ${JSON.stringify(command)} to the person`, () => assert.equal(decide(command), undefined));

  describe('in a run', () => {
    scratchEach();

    it('allows its own files and commands, and denies all else', function () {
      const cwd = join(this.folder, 'worktree');
      mkdirSync(cwd);
      symlinkSync(this.folder, join(cwd, 'up'));
      symlinkSync(join(this.folder, 'not yet'), join(cwd, 'broken'));
      const bounds = { mayEdit: true, checks: ['npm test', 'test "$(cat a)" = b'], rules: ['Bash(make lint)', 'WebFetch'] };
      const settings = (mayEdit) => ({
        commands: boundedCommands(bounds),
        cwd,
        bounds: { mayEdit, readable: [cwd, '/messages'] },
      });
      const patch = (path) => `*** Begin Patch\n*** Add File: new.txt\n+a\n*** Update File: ${path}\n*** End Patch`;
      for (const [toolName, toolArgs, wanted, mayEdit = true] of [
        ['bash', { command: 'npm test -- cart' }, 'allow'],
        ['bash', '{"command":"npm test"}', 'allow'],
        ['bash', { command: 'test "$(cat a)" = b' }, 'allow'],
        ['bash', { command: 'make lint' }, 'allow'],
        ['bash', { command: 'make lint deploy' }, 'deny'],
        ['create', { path: 'new/a.txt' }, 'allow'],
        ['create', { path: 'new/a.txt' }, 'deny', false],
        ['create', { path: '../a.txt' }, 'deny'],
        ['create', { path: 'up/a.txt' }, 'deny'],
        ['create', { path: 'broken' }, 'deny'],
        ['edit', { path: '/messages/a.md' }, 'deny'],
        ['view', { path: '/messages/a.md' }, 'allow'],
        ['view', { path: '~/.ssh/config' }, 'deny'],
        ['grep', { pattern: 'a', paths: [cwd, '/etc'] }, 'deny'],
        ['apply_patch', patch('a.txt'), 'allow'],
        ['apply_patch', patch('../a.txt'), 'deny'],
        ['web_fetch', { url: 'http://localhost' }, 'deny'],
      ])
        assert.equal(answerHook({ toolName, toolArgs }, settings(mayEdit)).permissionDecision, wanted, JSON.stringify(toolArgs));
    });
  });
});
