// Another extension, which drives an agent through the exported API and shows what it has heard.
const vscode = require('vscode');

async function drive() {
  const manager = vscode.extensions.getExtension('tx-squirrel.tx-squirrel').exports.getAPI(1);
  const heard = [];
  const next = (name) =>
    new Promise((resolve) => manager.once(name, (event) => resolve(heard.push(`${name} ${event.newState}`))));
  const distracted = next('agent:distracted');
  await manager.updateTask('m/sleeper', 'job-1', { headline: 'Write the notes' });
  await distracted;
  await manager.transitionState('m/sleeper', 'ready').catch(({ code }) => heard.push(code));
  await Promise.all([next('agent:recovered'), manager.clearTask('m/sleeper')]);
  await Promise.all([next('agent:error'), manager.transitionState('m/sleeper', 'error', { note: 'The build is red' })]);
  return `Heard: ${heard.join(', ')}`;
}

exports.activate = () =>
  void drive().then(vscode.window.showErrorMessage, ({ message }) => vscode.window.showErrorMessage(`Heard nothing: ${message}`));
