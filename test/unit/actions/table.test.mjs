import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { ACTION_NAMES, ACTIONS } from '../../../src/actions/table.ts';
import { STATES } from '../../../src/core/agent/states.ts';
import { STEP_COMMANDS } from '../../../src/editor/step-commands.ts';
import { contextOf } from '../../../src/editor/views/rows.ts';
import { Manager } from '../../../src/library/state-manager.ts';

const { contributes } = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));

/** One agent for each kind of row. They count as spawned, as a row's context does not say whether they are. */
const AGENTS = STATES.flatMap((state) =>
  [null, 't1'].flatMap((currentTask) =>
    [{}, { host: 'far' }, { terminal: 1 }].map((place) => ({
      state,
      currentTask,
      spawned: !place.terminal,
      unread: state === 'ready',
      hasPane: true,
      ...place,
    })),
  ),
);

/** Says whether an agent's row has the command in its context menu, or with `inline` as a button. */
function isOnRow(command, agent, { inline }) {
  return contributes.menus['view/item/context']
    .filter((item) => item.command === command && item.group.startsWith('inline') === inline)
    .some(({ when }) => new RegExp(/viewItem =~ \/(.*)\/$/.exec(when)[1]).test(contextOf(agent)));
}

describe("a row's buttons", () => {
  const buttonsOf = (fields) =>
    Object.values(STEP_COMMANDS)
      .filter(({ command }) =>
        isOnRow(`txSquirrel.${command}`, { currentTask: null, spawned: true, hasPane: true, ...fields }, { inline: true }),
      )
      .map(({ title }) => title);
  for (const [name, fields, wanted] of [
    ['a crashed agent', { state: 'error', reason: 'crashed' }, ['Start Again']],
    ['a stopped one', { state: 'killed' }, ['Start Again']],
    [
      'a crashed one that a person started',
      { state: 'error', reason: 'crashed', spawned: false },
      ['Dismiss', 'Resume Conversation'],
    ],
    ['a full context', { state: 'error', reason: 'context-full' }, ['Compact', 'Reset']],
    ['an unfinished turn', { state: 'distracted', reason: 'unfinished' }, ['Nudge', 'Dismiss']],
    ['a dropped task', { state: 'distracted', reason: 'dropped-task', currentTask: 't1' }, ['Nudge', 'Reset']],
    ['a question in an answer', { state: 'ready', question: {} }, ['Reply', 'Dismiss']],
    ['the same with a task', { state: 'blocked', reason: 'question', question: {}, currentTask: 't1' }, ['Reply']],
    ["a question in the CLI's dialog", { state: 'blocked', reason: 'question' }, ['Answer']],
    ['a refused permission', { state: 'blocked', reason: 'person', waitsForInstructions: true, currentTask: 't1' }, ['Reply']],
  ])
    it(`for ${name} are ${wanted.join(' and ')}`, () => assert.deepEqual(buttonsOf(fields), wanted));
});

describe('the table of actions', () => {
  for (const action of ACTION_NAMES) {
    const { editor, appliesTo, remote, libraryMethod } = ACTIONS[action];
    const command = `txSquirrel.${editor.command}`;

    it(`has ${action} in package.json under the same title, for trusted workspaces only`, () => {
      const declared = contributes.commands.find((each) => each.command === command);
      assert.deepEqual([declared?.title, declared?.enablement], [editor.title, 'isWorkspaceTrusted']);
    });

    it(`has ${action} in the menus of the agents that it applies to, and of no others`, () => {
      const mismatches = AGENTS.filter((agent) => {
        const applies = appliesTo(agent) && !agent.terminal && (remote === true || !agent.host);
        const inMenu = isOnRow(command, agent, { inline: false });
        if (applies) return !inMenu;
        // Stop stays in the menu of an agent that has exited, because it is how a person dismisses one.
        const dismisses = action === 'stop' && agent.state === 'killed' && !agent.host && !agent.terminal;
        return !dismisses && (inMenu || isOnRow(command, agent, { inline: true }));
      });
      assert.deepEqual(mismatches, []);
    });

    if (libraryMethod)
      it(`has ${action} in the library as ${libraryMethod}`, async () => {
        const agent = { id: 'm/a', mesh: 'm', name: 'a', state: 'working', currentTask: 't1', transitions: [] };
        const calls = [];
        const client = {
          state: async () => ({ agents: [agent] }),
          call: async (name, request) => calls.push([name, request.action]),
        };
        await new Manager((request) => request(client))[libraryMethod]('m/a');
        assert.deepEqual(calls, [['act', action]]);
      });
  }
});
