// Makes our own bundles see what they see on a desktop editor's runtime. Every other Node program is left as it is.
const { realpathSync } = require('node:fs');

const script = process.argv[1] ?? '';
if (/\/(tx|stand-in)(\.js)?$/.test(script) && realpathSync(script).endsWith('.js')) {
  if (!process.env.ELECTRON_RUN_AS_NODE) {
    console.error('Without ELECTRON_RUN_AS_NODE, Electron would have opened a window instead of running this script.');
    process.exit(70);
  }
  Object.defineProperty(process.versions, 'electron', { value: '34.5.1', enumerable: true });
}
