import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileStem, moveTo } from '../../../src/core/agent/agent.ts';
import { StateFiles } from '../../../src/storage/state-files.ts';
import { anAgent, scratchEach, TASK } from '../../support/fixtures.mjs';

describe('state files', () => {
  scratchEach();

  it("have TX's shape, and give their history back", function () {
    const files = new StateFiles(this.workspace, assert.fail);
    const agent = moveTo(anAgent('research-807055/interviewer', { task: TASK }), 'working', 1000);
    files.publish(agent, 0);
    const { version, state, since, currentTask, metadata, transitions } = JSON.parse(
      readFileSync(join(this.workspace.stateFiles, 'research-807055-interviewer.json')),
    );
    const at = '1970-01-01T00:00:01.000Z';
    assert.deepEqual(
      [version, state, since, currentTask, metadata.lastTransition, transitions.at(-1)],
      [1, 'working', at, 't1', 'ready->working', { from: 'ready', to: 'working', at }],
    );
    assert.deepEqual(files.history(agent.id), agent.history);
  });

  it('have names that stay in their folder', () => {
    assert.deepEqual(['../x', 'my work #(a)/claude'].map(fileStem), ['%2e.-x', 'my%20work%20%23%28a%29-claude']);
    assert.ok(Buffer.byteLength(fileStem(`${'語'.repeat(100)}/claude`)) < 220);
  });
});
