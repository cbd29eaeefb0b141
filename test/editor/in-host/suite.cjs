const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { promisify } = require('node:util');
const vscode = require('vscode');

const extension = vscode.extensions.getExtension('tx-squirrel.tx-squirrel');

// Never the synchronous form: the supervisor that must answer runs on this very thread.
async function tx(...args) {
  const options = { cwd: vscode.workspace.workspaceFolders[0].uri.fsPath };
  return (await promisify(execFile)(process.execPath, [`${extension.extensionPath}/dist/tx.js`, ...args], options)).stdout;
}
const state = async () => JSON.parse(await tx('state', '--json'));

describe('the extension', () => {
  let until;
  before(async () => {
    ({ until } = await import('../../support/until.mjs'));
    await extension.activate();
  });

  it('registers exactly the commands in its manifest', async () => {
    const registered = (await vscode.commands.getCommands()).filter((id) => /^txSquirrel\.\w+$/.test(id));
    assert.deepEqual(registered.sort(), extension.packageJSON.contributes.commands.map(({ command }) => command).sort());
  });

  it('runs the supervisor in the extension host itself', async () => {
    await until(async () => (await state()).owner.pid === process.pid, 'this process to own the workspace');
  });

  it('takes an address as the argument of a command', async () => {
    await tx('spawn', 'm', 'sleeper');
    await vscode.commands.executeCommand('txSquirrel.sendTask', 'm/sleeper', 'Write the notes');
    await until(async () => (await state()).agents[0].taskHeadline === 'Write the notes', 'the task');
    await vscode.commands.executeCommand('txSquirrel.markDone', 'm/sleeper');
    assert.equal((await state()).agents[0].currentTask, null);
  });

  it('resets nothing when it is given no target and the picker is dismissed', async () => {
    const [{ pid }] = (await state()).agents;
    let finished = false;
    void vscode.commands.executeCommand('txSquirrel.reset').then(() => (finished = true));
    await until(
      async () => (await vscode.commands.executeCommand('workbench.action.closeQuickOpen'), finished),
      'the command to end',
    );
    assert.equal((await state()).agents[0].pid, pid);
  });

  it('opens a terminal under the name of its agent', async () => {
    const [{ id }] = (await state()).agents;
    await vscode.commands.executeCommand('txSquirrel.openTerminal', id);
    await until(() => vscode.window.terminals.some(({ name }) => name === id), 'its tab');
  });
});
