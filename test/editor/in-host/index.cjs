const { join } = require('node:path');
const { Mocha } = require('mocha');

exports.run = () =>
  new Promise((resolve, reject) => {
    const mocha = new Mocha({ timeout: 90_000, slow: 90_000, failZero: true }).addFile(join(__dirname, 'suite.cjs'));
    mocha.run((failures) => (failures > 0 ? reject(new Error(`${failures} failed`)) : resolve()));
  });
