// Loaded into the supervisor. One SIGUSR2 starts to watch its event loop, and the next prints the longest stall.
const { monitorEventLoopDelay } = require('node:perf_hooks');

let watch;
process.on('SIGUSR2', () => {
  if (watch) console.log(`stall ${Math.round(watch.max / 1e6)}`);
  watch?.disable();
  watch = watch ? undefined : monitorEventLoopDelay({ resolution: 2 });
  watch?.enable();
});
