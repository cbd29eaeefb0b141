// Mocha's spec reporter, which also notes each failure in a file. A CI service may keep only the end of a long log, so the run
// repeats them there.
const { appendFileSync } = require('node:fs');
const { reporters } = require('mocha');

const MESSAGE_LIMIT = 500;

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.on('fail', (test, error) => {
      const place = /test\/[\w/-]+\.test\.mjs:\d+/.exec(error.stack)?.[0] ?? 'no line known';
      const message = String(error.message).replace(/\s+/g, ' ').slice(0, MESSAGE_LIMIT);
      appendFileSync(options.reporterOption.failures, `FAILED: ${test.fullTitle()} (${place})\n  ${message}\n`);
    });
  }
};
