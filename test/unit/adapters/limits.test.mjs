import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { firstWordsOfDialog } from '../../../src/adapters/dialog-words.ts';
import { builtInCli } from '../../../src/adapters/registry.ts';
import { EMPTY_TRANSCRIPT, foldEvent } from '../../../src/core/agent/transcript.ts';
import { parseScreen } from '../../../src/system/screen.ts';

const SCREENS = JSON.parse(readFileSync(new URL('../fixtures/night-screens.json', import.meta.url), 'utf8'));
const screenOf = (name, edit = (text) => text) => parseScreen(edit(SCREENS[name].join('\n')), { x: 0, y: 0, visible: false });

describe("the choice that only waits, in a usage limit's menu", () => {
  const choiceIn = (name, edit) => builtInCli(name.split(' ')[0]).typing.waitingChoice(screenOf(name, edit));

  it('is found in each menu', () =>
    assert.deepEqual([choiceIn('claude weekly limit'), choiceIn('gemini daily quota')], ['1', '2']));

  it('is found by its words, wherever it stands', () => {
    const swapped = (text) => text.replace(/(Stop and wait for limit to reset)([^]*)(Upgrade your plan)/, '$3$2$1');
    assert.equal(choiceIn('claude weekly limit', swapped), '3');
  });

  it('is not guessed in a menu that lacks it', () => {
    assert.equal(
      choiceIn('gemini daily quota', (text) => text.replace('Stop', 'Switch to flash')),
      undefined,
    );
  });

  for (const name of ['claude after the menu', 'claude auto mode', 'gemini after the menu'])
    it(`is not found on the screen "${name}"`, () => assert.equal(choiceIn(name), undefined));
});

describe('a turn that the provider has refused for now', () => {
  const AT = 1e12;
  const geminiError = (text) => ({ type: 'error', content: [{ text: `[API Error: ${text}]` }] });
  const codexInfo = { response_too_many_failed_attempts: { http_status_code: 429 } };
  // prettier-ignore
  const cases = [
    ['gemini', 'its daily quota', geminiError('You have exhausted your daily quota on this model.')],
    ['gemini', 'a reset time', geminiError('You have exhausted your capacity on this model. Your quota will reset after 19h14m47s.'), 69_287_000],
    ['gemini', 'a time to retry', geminiError('Too many requests.\nSuggested retry after 7200s.'), 7_200_000],
    ['claude', 'an API key', { type: 'assistant', isApiErrorMessage: true, apiErrorStatus: 429, message: { content: 'API Error: Request rejected (429)' } }],
    ['codex', 'a plain 429', { type: 'event_msg', payload: { type: 'task_complete', error: { message: 'exceeded retry limit', codex_error_info: codexInfo } } }],
  ];
  for (const [cli, name, record, waitMs] of cases) {
    it(`is at a usage limit in ${cli}, with ${name}`, () => {
      const events = builtInCli(cli).log.parser()({ timestamp: new Date(AT).toISOString(), ...record });
      const { turn } = events.reduce(foldEvent, EMPTY_TRANSCRIPT);
      assert.deepEqual([turn.outcome, turn.resetsAt], ['limited', waitMs && AT + waitMs]);
    });
  }
});

describe('the first words of a dialog', () => {
  const starts = {
    'claude auto mode': 'Make auto mode your default permission mode? Auto',
    'claude new server': 'New MCP server found in this project: x MCP',
    'claude imports': 'Allow external CLAUDE.md file imports? This',
    'codex new model': 'Meet GPT-6 Sol Our latest',
    'codex update': 'Update available · 0.177.3 → 99.0.0 Release',
    'gemini daily quota': 'Usage limit reached for gemini-2.5-flash. /stats',
  };
  it('leave out the conversation above it', () => {
    assert.match(firstWordsOfDialog(screenOf('codex new model', (text) => `› Hello\n\n• Hi.\n\n${text}`)), /^Meet/);
  });

  it('are not made up from a screen with no sign of where it begins', () => {
    assert.equal(firstWordsOfDialog(screenOf('codex update', () => 'Building\nGo on? [y/n]')), undefined);
  });

  for (const [name, start] of Object.entries(starts))
    it(`are read from the screen "${name}"`, () =>
      assert.equal(firstWordsOfDialog(screenOf(name)).slice(0, start.length), start));
});
