// Finds which keys submit and interrupt, given `[tui.keymap]` and what the composer shows.
import type { Json } from '../../core/json.ts';
import type { Key } from '../../system/keys.ts';
import type { Keys } from '../cli.ts';
import { string } from '../json.ts';
import { settingOf } from './settings.ts';

export interface Situation {
  /** No turn is open, and the screen shows no work. */
  idle: boolean;
  /** In Vim's insert mode, the first Escape only leaves that mode. */
  inserting: boolean;
}

const NAMED: Readonly<Record<string, Key>> = {
  enter: 'Enter',
  return: 'Enter',
  tab: 'Tab',
  esc: 'Escape',
  escape: 'Escape',
  space: 'Space',
  spacebar: 'Space',
  backspace: 'BSpace',
  delete: 'DC',
  del: 'DC',
  up: 'Up',
  down: 'Down',
  left: 'Left',
  right: 'Right',
  home: 'Home',
  end: 'End',
  'page-up': 'PPage',
  pageup: 'PPage',
  pgup: 'PPage',
  'page-down': 'NPage',
  pagedown: 'NPage',
  pgdn: 'NPage',
};

/** A terminal without extended keys cannot tell `shift-enter` from Enter, or `ctrl-i` from Tab, so such keys are left out. */
const SENDABLE =
  /^((M-)?(Enter|Tab|Escape|Space|BSpace|[a-z\d])|C-(M-)?([a-gj-ln-z]|Space)|(C-)?(M-)?(S-)?(F([1-9]|1[0-2])|Up|Down|Left|Right|Home|End|PPage|NPage|DC))$/;

/** Whatever the keymap says, a dialog may take Enter, a space, a digit or the letter of a choice for its answer. */
const ANSWERS_DIALOGS = /(Enter|Space|^C-j|^(M-)?[\dacdnpry])$/;
const APPROVING_ACTIONS = [
  ['list', 'accept'],
  ['approval', 'approve'],
  ['approval', 'approve_for_session'],
  ['approval', 'approve_for_prefix'],
] as const;

/** Returns one of Codex's key names, such as `ctrl-alt-x`, as tmux has it. Returns undefined if it cannot be sent. */
function tmuxKey(name: string): Key | undefined {
  const [, modifiers = '', base = ''] = /^((?:(?:ctrl|control|alt|option|shift)-)*)(.*)$/.exec(name.toLowerCase()) ?? [];
  const key = [
    /ctrl|control/.test(modifiers) ? 'C-' : '',
    /alt|option/.test(modifiers) ? 'M-' : '',
    modifiers.includes('shift') ? 'S-' : '',
    Object.hasOwn(NAMED, base) ? NAMED[base] : base.replace(/^f(?=\d)/, 'F'),
  ].join('');
  return SENDABLE.test(key) ? key : undefined;
}

/** A setting is one binding or a list of them, and a binding is one key or a chord such as `ctrl-x i`. */
function bindingsOf(setting: unknown): Key[][] {
  const chords = [setting].flat().map((binding) => string(binding).trim().split(/\s+/).map(tmuxKey));
  return chords.filter((chord): chord is Key[] => !chord.includes(undefined));
}

export function chooseKeys(settings: readonly Json[], { idle, inserting }: Situation): Keys {
  const bound = (context: string, action: string): unknown => settingOf(settings, 'tui', 'keymap', context, action);
  const approving = APPROVING_ACTIONS.flatMap(([context, action]) => bindingsOf(bound(context, action)).flat());
  const isHarmless = (key: Key): boolean => !ANSWERS_DIALOGS.test(key) && !approving.includes(key);

  // The queue key submits too when no turn is open.
  const submitting = [
    ...bindingsOf(bound('composer', 'queue') ?? bound('global', 'queue') ?? 'tab'),
    ...bindingsOf(bound('composer', 'submit') ?? bound('global', 'submit') ?? 'enter'),
  ].flatMap((chord) => (chord.length === 1 ? chord : []));
  // Approvals and questions open only during a turn. Outside one, a key that could answer them has none to answer,
  // and any menu that the person opens hides the cursor, for which tmux refuses the paste.
  const submit = submitting.find(isHarmless) ?? (idle ? submitting[0] : undefined);

  // An interrupt is pressed during a turn, when a dialog may open at any moment.
  const interrupting = bindingsOf(bound('chat', 'interrupt_turn') ?? 'esc');
  const chord = interrupting.find((keys) => keys.every(isHarmless));
  return { submit, interrupt: inserting && chord?.[0] === 'Escape' ? ['Escape', ...chord] : chord };
}
