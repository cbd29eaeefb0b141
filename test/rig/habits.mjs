// What differs between the CLIs when a person or the scripted model does the same thing in each.
import { join } from 'node:path';
import { sleep } from './stage.mjs';

const touch = { run: 'touch marker.txt' };

/**
 * risky      a step that needs permission, and makes `marker` in the project
 * dialog     what shows while it asks
 * interrupt  what a person presses to stop a turn
 * clear      what a person types to start a fresh conversation
 * write      returns the steps that write a file
 * question   a step that asks "Which colour?", with the answers red and blue
 */
export const HABITS = {
  claude: { risky: touch, dialog: /Do you want to/, interrupt: ['Escape'], clear: '/clear' },
  codex: {
    risky: { run: 'touch marker.txt', escalate: 'May I?' },
    dialog: /Yes, proceed/,
    interrupt: ['Escape'],
    clear: '/clear',
  },
  copilot: {
    risky: touch,
    dialog: /Do you want to/,
    interrupt: ['C-c'],
    clear: '/clear',
    write: (folder, path, text) => ({ tool: { name: 'create', input: { path: join(folder, path), file_text: text } } }),
    question: {
      tool: {
        name: 'ask_user',
        input: {
          message: 'Which colour?',
          requestedSchema: { properties: { colour: { type: 'string', enum: ['red', 'blue'] } } },
        },
      },
    },
  },
  gemini: {
    risky: touch,
    dialog: /Allow once/,
    interrupt: ['Escape'],
    clear: '/clear',
    write: (folder, path, content) => ({ tool: { name: 'write_file', input: { file_path: join(folder, path), content } } }),
    question: { tool: { name: 'ask_user', input: { questions: [colours({ type: 'choice' })] } } },
  },
  opencode: {
    risky: touch,
    dialog: /Allow once/,
    interrupt: ['Escape', 'Escape'],
    clear: '/new',
    write: (folder, path, content) => ({ tool: { name: 'write', input: { filePath: join(folder, path), content } } }),
    question: { tool: { name: 'question', input: { questions: [colours()] } } },
  },
};

function colours(more) {
  const options = [
    { label: 'red', description: 'Warm' },
    { label: 'blue', description: 'Cold' },
  ];
  return { question: 'Which colour?', header: 'Colour', options, ...more };
}

/** Presses keys as a person does, with a pause after each, since two Esc that come together are read as one other key. */
export async function pressSlowly(pane, keys) {
  for (const key of keys) {
    await pane.press(key);
    await sleep(0.2);
  }
}
