import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { agentView } from '../../../../src/core/views/snapshot.ts';
import { needRows } from '../../../../src/editor/views/need-rows.ts';
import { rowsOf } from '../../../../src/editor/views/rows.ts';
import { anAgent } from '../../../support/fixtures.mjs';
import { taskRows } from '../../../../src/editor/views/task-rows.ts';

const { contributes } = JSON.parse(readFileSync(new URL('../../../../package.json', import.meta.url), 'utf8'));

const buttonsOn = ({ look }) =>
  contributes.menus['view/item/context']
    .filter(
      ({ group, when }) => group.startsWith('inline') && new RegExp(/viewItem =~ \/(.*)\/$/.exec(when)[1]).test(look.context),
    )
    .map(({ command }) => command.replace('txSquirrel.', ''));

describe('a dead coordinator', () => {
  const agent = anAgent('mesh/lead', { state: 'error', reason: 'crashed', ended: 'crashed' });
  const coordinator = { id: 'lead', agent: agent.id, state: 'dead', heartbeatAt: new Date(0).toISOString(), requests: [] };
  const snapshot = {
    root: '/project',
    agents: [agentView(agent, [], { hasPane: false })],
    messages: [],
    notices: [{ id: 'n', kind: 'stuck', text: 'It is dead.', agent: agent.id, coordinator: 'lead' }],
    coordination: { coordinators: [coordinator], reviews: [] },
  };

  it('offers Replace on its row, and its stopped mesh offers Spawn', () => {
    const [mesh] = rowsOf(snapshot, false);
    assert.deepEqual([buttonsOn(mesh), buttonsOn(mesh.children[0])], [['spawn'], ['replaceCoordinator']]);
  });

  it('offers Replace in Needs You, after how long it has waited', () => {
    const row = needRows([snapshot], false, 754_000).find((each) => each.coordinator);
    assert.deepEqual([row.look.label, buttonsOn(row)], ['12m · It is dead.', ['replaceCoordinator']]);
  });
});

describe("a row's next step", () => {
  const tokens = { input: 0, output: 0 };
  const rowsFor = (fields) => taskRows([{ root: '/project', tasks: [], ...fields }], false);

  it('is Answer for a parked task', () => {
    const task = { id: 'a', headline: 'A', status: 'active', from: 'user', tokens, filesChanged: null, run: { stage: 'parked' } };
    assert.deepEqual(buttonsOn(rowsFor({ tasks: [task] })[0].children[0]), ['cancelTask', 'answerTask']);
  });

  it('is Resume for a run that was stopped with tasks left, and not for one that has finished', () => {
    const run = { id: 'r', branch: 'night', status: 'ended', tokens, notes: [], counts: { done: 1, waiting: 1 } };
    const resumes = (reason) => buttonsOn(rowsFor({ run: { ...run, reason } })[0]).includes('resumeRun');
    assert.deepEqual([resumes('stopped'), resumes(null)], [true, false]);
  });

  it('is Send Task for a mesh', () => {
    const agents = [agentView(anAgent('mesh/lead'), [], { hasPane: true })];
    assert.deepEqual(buttonsOn(rowsOf({ root: '/project', agents, messages: [], notices: [] }, false)[0]), ['sendTask']);
  });
});
