import assert from 'node:assert/strict';
import { Command } from 'commander';
import { declareRunCommands } from '../../../src/cli/declarations/runs.ts';
import { fieldsNamedIn, RUN_FIELDS } from '../../../src/core/views/run-form.ts';
import { optionsOf, valuesOf } from '../../../src/editor/run-options.ts';

const PLACES = { root: '/project', home: '/home/me' };
const given = (values) => JSON.parse(JSON.stringify(values));

describe("the run's form", () => {
  it('has a field for every option of tx run that changes the run', () => {
    const program = new Command();
    declareRunCommands(program);
    const flags = program.commands.find((command) => command.name() === 'run').options.map(({ long }) => long);
    assert.deepEqual(
      flags.filter((flag) => fieldsNamedIn(flag).length !== 1),
      ['--fresh', '--dry-run', '--watch', '--json'],
    );
  });

  it('shows the options that a project remembers as they were typed', () => {
    const values = {
      check: 'npm test',
      setup: 'npm ci',
      branch: 'night',
      agents: '4',
      clis: 'one,two',
      model: 'big',
      copy: '.env\nmy file',
      network: 'on',
      writable: '/var/cache',
      readable: '/a\n/b',
      keptVariables: 'A\nB',
      allow: 'Bash(a, b)',
      tokenBudget: '5000',
      taskTokenBudget: '0',
      taskTime: '90m',
      attempts: '2',
      checkTimeout: '45s',
      reviewer: 'two',
      reviewConfidence: '0.8',
      cwd: 'web',
    };
    for (const each of [
      { ...values, until: '07:00' },
      { until: '8h', noSandbox: 'on' },
    ])
      assert.deepEqual(given(valuesOf(optionsOf(each, PLACES), PLACES.root)), each);
  });

  it('reads paths and lists as people type them', () => {
    const values = { writable: ' ~/.cache \r\n\nbuild', keptVariables: 'A, B\nC', tokenBudget: ' 50M ', branch: '  ' };
    const { sandbox, tokenBudget, branch } = optionsOf(values, PLACES);
    assert.deepEqual(
      [sandbox.writable, sandbox.keptVariables, tokenBudget, branch],
      [['/home/me/.cache', '/project/build'], ['A', 'B', 'C'], 50e6, undefined],
    );
  });

  for (const [name, text] of Object.entries({
    agents: '0',
    until: 'soon',
    taskTime: '-1',
    keptVariables: 'A=secret',
    attempts: '1.5',
  }))
    it(`marks ${RUN_FIELDS[name].label} when that says ${text}`, () =>
      assert.throws(
        () => optionsOf({ [name]: text }, PLACES),
        ({ message }) => fieldsNamedIn(message).join() === name && message.includes('Give '),
      ));
});
