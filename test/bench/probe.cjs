// Loaded into the supervisor. SIGUSR2 prints the longest stall of its event loop since the last, or since its code was
// loaded. SIGWINCH collects its garbage, and prints what is left.
const { monitorEventLoopDelay } = require('node:perf_hooks');
const { setFlagsFromString } = require('node:v8');
const { runInNewContext } = require('node:vm');

const watch = monitorEventLoopDelay({ resolution: 2 });
setImmediate(() => watch.enable());
process.on('SIGUSR2', () => {
  console.log(`probe ${watch.max / 1e6}`);
  watch.reset();
});
process.on('SIGWINCH', () => {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  const { heapUsed, external } = process.memoryUsage();
  console.log(`probe ${(heapUsed + external) / 2 ** 20}`);
});
