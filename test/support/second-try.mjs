// Suites that run other people's programs get a second try in CI. That must not pass unseen.
export const mochaHooks = {
  beforeEach() {
    if (this.currentTest.currentRetry() > 0)
      console.error(`!!! FAILED ONCE, and is tried again: ${this.currentTest.fullTitle()}`);
  },
};
