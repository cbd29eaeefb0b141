// A preload that sets a process's clock back by the milliseconds in the file that TX_TEST_CLOCK names.
const { readFileSync } = require('node:fs');

const now = () => RealDate.now() - Number(readFileSync(process.env.TX_TEST_CLOCK, 'utf8'));
const RealDate = Date;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, given) => new target(...(given.length > 0 ? given : [now()])),
  get: (target, name) => (name === 'now' ? now : target[name]),
});
