// The page that stands beside a task's diff.
import type { EvidencePage, FromEvidencePage, ToEvidencePage } from '../core/views/evidence-page.ts';
import { button, element } from './elements.ts';

declare function acquireVsCodeApi(): { postMessage(message: FromEvidencePage): void };

const editor = acquireVsCodeApi();

function sectionOf({ title, kind, lines }: EvidencePage['sections'][number]): HTMLElement {
  const content =
    kind === 'list'
      ? [element('ul', {}, ...lines.map((textContent) => element('li', { textContent })))]
      : lines.map((textContent) => element(kind === 'output' ? 'pre' : 'p', { textContent }));
  return element('section', {}, element('h2', { textContent: title }), ...content);
}

function partsOf({ task, page }: ToEvidencePage): HTMLElement[] {
  if (!page) {
    const textContent = "Open a task, and its evidence and its agent's words stand here beside its diff.";
    const next = button('Review Next Task', () => editor.postMessage({ command: 'reviewNext' }), 'primary');
    return [element('p', { textContent }), element('div', { className: 'actions' }, next)];
  }
  const buttons = page.buttons.map(({ title, command }, index) =>
    button(title, () => editor.postMessage({ command, task }), index === 0 ? 'primary' : ''),
  );
  return [
    element('h1', { textContent: page.heading }),
    element('p', { className: 'status', role: 'status', textContent: page.status }),
    element('div', { className: 'actions' }, ...buttons),
    ...page.sections.map(sectionOf),
    element('p', { className: 'hint', textContent: page.hint }),
  ];
}

let shownTask: string | undefined;

addEventListener('message', ({ data }: MessageEvent<ToEvidencePage>) => {
  document.body.replaceChildren(...partsOf(data));
  if (data.task !== shownTask) scrollTo(0, 0);
  shownTask = data.task;
});
editor.postMessage({});
