// Finds which keys submit and interrupt, under the user's own keybindings.json and editor mode.
import { join } from 'node:path';
import { isObject, type Json } from '../../core/json.ts';
import type { Key } from '../../system/keys.ts';
import type { Screen } from '../../system/screen.ts';
import type { Keys } from '../cli.ts';
import { object, readObject } from '../json.ts';
import { showsVimMode } from './screen.ts';

/** Maps a keystroke, or several with spaces between them, to its action. Null unbinds it. */
type Bindings = Map<string, string | null>;

const DEFAULTS = { enter: 'chat:submit', 'ctrl+x enter': 'chat:queueSubmit', escape: 'chat:cancel' };
const ALIASES = new Map(
  Object.entries({
    control: 'ctrl',
    alt: 'meta',
    opt: 'meta',
    option: 'meta',
    command: 'cmd',
    super: 'cmd',
    win: 'cmd',
    return: 'enter',
    esc: 'escape',
  }),
);
/** These numbers are those of the CSI u encoding of keys. */
const MODIFIER_BITS = new Map(Object.entries({ shift: 1, meta: 2, ctrl: 4, cmd: 8 }));
const KEY_CODES = new Map(Object.entries({ tab: 9, enter: 13, escape: 27, space: 32 }));
/** The CLI or the terminal keeps these keys, whatever keybindings.json says. */
const RESERVED = /(^| )ctrl\+[cdmz]( |$)/;

/** Like Claude Code, this takes strict JSON in UTF-8. To read more than it does would be to press keys that it has not bound. */
const readJson = (path: string): Json => readObject(path, 1024 * 1024);

/** Returns one spelling for each keystroke, so that `Option+Return` and `meta+enter` are the same binding. */
function spelled(keystroke: string): string {
  const parts = keystroke.split('+').map((part) => ALIASES.get(part) ?? part);
  return [...parts.slice(0, -1).sort(), parts.at(-1)].join('+');
}

const isBlock = (block: unknown): block is { context: string; bindings: Record<string, string | null> } =>
  isObject(block) &&
  typeof block.context === 'string' &&
  isObject(block.bindings) &&
  Object.values(block.bindings).every((action) => action === null || typeof action === 'string');

/** Returns the bindings that apply in the composer. One malformed block makes Claude Code ignore the whole file. */
function readBindings(home: string): Bindings {
  const bindings: Bindings = new Map(Object.entries(DEFAULTS));
  const blocks = readJson(join(home, 'keybindings.json')).bindings;
  if (!Array.isArray(blocks) || !blocks.every(isBlock)) return bindings;
  for (const block of blocks.filter(({ context }) => context === 'Chat' || context === 'Global')) {
    for (const [chord, action] of Object.entries(block.bindings))
      bindings.set(chord.trim().toLowerCase().split(/\s+/).map(spelled).join(' '), action);
  }
  return bindings;
}

/** Returns undefined for a key that we cannot send. */
function keysOfKeystroke(keystroke: string): Key[] | undefined {
  if (keystroke === 'enter') return ['Enter'];
  if (keystroke === 'meta+enter') return ['M-Enter'];
  // The other letters give the same byte as Backspace, Tab or a line break.
  if (/^ctrl\+[a-gk-z]$/.test(keystroke)) return [`C-${keystroke.at(-1)}`];
  const modifiers = keystroke.split('+');
  const name = modifiers.pop() ?? '';
  const code = KEY_CODES.get(name) ?? (/^[!-~]$/.test(name) ? name.charCodeAt(0) : undefined);
  if (code === undefined || !modifiers.every((modifier) => MODIFIER_BITS.has(modifier))) return undefined;
  // What tmux sends for a key such as Ctrl+Enter depends on its release and options, so its bytes are spelled out.
  const bits = modifiers.reduce((sum, modifier) => sum | (MODIFIER_BITS.get(modifier) ?? 0), 0);
  const sequence = bits === 0 ? `[${code}u` : `[${code};${bits + 1}u`;
  return ['Escape', ...Array.from(sequence, (character) => `0x${character.charCodeAt(0).toString(16)}`)];
}

function keysFor(bindings: Bindings, action: string): Key[] | undefined {
  for (const [chord, bound] of bindings) {
    if (bound !== action || RESERVED.test(chord)) continue;
    const keys = chord.split(' ').map(keysOfKeystroke);
    if (keys.every((each) => each !== undefined)) return keys.flat();
  }
  return undefined;
}

function submitKeys(bindings: Bindings): Key[] | undefined {
  // An Enter that is only unbound still submits.
  const unbound = bindings.get('enter') === null ? ['Enter'] : undefined;
  return keysFor(bindings, 'chat:submit') ?? unbound ?? keysFor(bindings, 'chat:queueSubmit');
}

/** A status line can hide the sign of the mode. */
function mayHideVimMode(home: string, cwd: string): boolean {
  const paths = [join(home, 'settings.json'), join(cwd, '.claude/settings.json'), join(cwd, '.claude/settings.local.json')];
  return paths.some((path) => object(readJson(path).statusLine).hideVimModeIndicator === true);
}

/** The files are read each time, as Claude Code takes up a change to them while it runs. */
export function claudeKeys(home: string, cwd: string, screen: Screen): Keys {
  const bindings = readBindings(home);
  // In vim's insert mode Escape only changes the mode. Ctrl+C interrupts in every mode, and cannot be rebound.
  const escapes = bindings.get('escape') === 'chat:cancel' && !showsVimMode(screen) && !mayHideVimMode(home, cwd);
  return { submit: submitKeys(bindings), interrupt: [escapes ? 'Escape' : 'C-c'] };
}
