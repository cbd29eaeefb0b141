// Suites that run other people's programs get a second try in CI. That must not pass unseen.
import { Runner } from 'mocha';

// Mocha gives the first failure only to the runner's own listeners, and no hook can reach the runner.
const { emit } = Runner.prototype;
Runner.prototype.emit = function (event, test, error, ...rest) {
  // A worker passes its events on, and they would be told twice.
  if (event === 'retry' && process.env.MOCHA_WORKER_ID)
    console.error(`!!! FAILED ONCE, and is tried again: ${test.fullTitle()}\n${error?.stack}`);
  return emit.call(this, event, test, error, ...rest);
};
