// The editor gives meaning to some character sequences, and agents can write any of them.
import { oneLine } from '../core/text.ts';

const ZERO_WIDTH_SPACE = '\u200b';

/** Makes text safe for notifications, dialogs and prompts, where `[x](command:…)` is a link that runs, and has no escape. */
export const forMessage = (text: string): string => oneLine(text, 1000).replaceAll('](', `]${ZERO_WIDTH_SPACE}(`);

/** Makes text safe for quick picks and the status bar, where `$(name)` is an icon. */
export const forLabel = (text: string): string => forMessage(text).replaceAll('$(', `$${ZERO_WIDTH_SPACE}(`);
