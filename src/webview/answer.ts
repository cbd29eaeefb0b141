// The page on which a person answers an agent. The text scrolls above, and the choices or the box stay in view below it.
import type { AnswerPage, FromAnswerPage, ToAnswerPage } from '../core/views/answer-page.ts';
import { button, element } from './elements.ts';

declare function acquireVsCodeApi(): { postMessage(message: FromAnswerPage): void };

const editor = acquireVsCodeApi();

const status = element('p', { className: 'status', role: 'status' });
/** One answer is on its way at a time, so that a double click or a held key sends nothing twice. */
let isSending = false;

function send(answer: string): void {
  if (isSending || answer.trim() === '') return;
  isSending = true;
  editor.postMessage({ kind: 'answer', answer });
}

/** No choice has the focus at first, so that a stray Enter answers nothing. A digit or an arrow moves the focus to one. */
function choicesPart(choices: NonNullable<AnswerPage['choices']>): HTMLElement {
  const buttons = choices.map(({ key, label }) => button(`${key}. ${label}`, () => send(key), 'choice'));
  addEventListener('keydown', (event) => {
    const focused = buttons.findIndex((each) => each === document.activeElement);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = step === undefined ? choices.findIndex(({ key }) => key === event.key) : Math.max(0, focused + step);
    if (event.ctrlKey || event.metaKey || event.altKey || !buttons[next]) return;
    event.preventDefault();
    buttons[next].focus();
  });
  return element('div', { className: 'choices', role: 'group', ariaLabel: 'Choices' }, ...buttons);
}

function replyBox(): HTMLTextAreaElement {
  const box = element('textarea', { rows: 4, placeholder: 'Type your answer', ariaLabel: 'Your answer' });
  box.onkeydown = (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    send(box.value);
  };
  return box;
}

/** What is out of view may be the part that matters, and a scroll bar is easily missed. */
function overflowNote(shown: HTMLElement): HTMLElement {
  const note = element('p', { className: 'status' });
  new ResizeObserver(() => {
    note.textContent = shown.scrollHeight > shown.clientHeight ? 'It is longer than fits here. Scroll to read all of it.' : '';
  }).observe(shown);
  return note;
}

function show({ heading, text, isCode, question, choices }: AnswerPage): void {
  const shown = element('pre', { className: isCode ? 'text code' : 'text', textContent: text, tabIndex: 0 });
  const box = choices ? undefined : replyBox();
  const hint = box ? 'Enter sends, and Shift+Enter begins a new line.' : 'Type a number and Enter. Escape leaves it waiting.';
  const actions = element(
    'div',
    { className: 'actions' },
    ...(box ? [button('Send', () => send(box.value), 'primary')] : []),
    button('Open Terminal', () => editor.postMessage({ kind: 'terminal' })),
    element('span', { textContent: hint }),
  );
  const asked = question ? [element('p', { className: 'question', textContent: question })] : [];
  const controls = element('footer', {}, overflowNote(shown), ...asked, box ?? choicesPart(choices ?? []), status, actions);
  document.body.replaceChildren(element('h1', { textContent: heading }), shown, controls);
  // A question stands at the end of an answer, while a command or a plan is read from its start.
  if (box) shown.scrollTop = shown.scrollHeight;
  (box ?? shown).focus();
  addEventListener('focus', () => document.activeElement === document.body && (box ?? shown).focus());
  addEventListener('keydown', ({ key }) => key === 'Escape' && !box?.value && editor.postMessage({ kind: 'close' }));
}

addEventListener('message', ({ data }: MessageEvent<ToAnswerPage>) => {
  if (data.kind === 'page') return show(data.page);
  isSending = false;
  status.textContent = data.text;
  status.classList.toggle('error', data.isError);
});
editor.postMessage({ kind: 'ready' });
