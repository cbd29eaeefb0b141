// The form that starts a run. The options scroll beside the plan, and Start stays in view below both.
import type {
  FromRunForm,
  RunField,
  RunFieldName,
  RunFormPage,
  RunFormStatus,
  RunFormValues,
  ToRunForm,
} from '../core/views/run-form.ts';
import { button, element } from './elements.ts';

declare function acquireVsCodeApi(): { postMessage(message: FromRunForm): void };

const editor = acquireVsCodeApi();

let values: RunFormValues = {};
const rows = new Map<RunFieldName, HTMLElement>();
const options = element('fieldset', { className: 'options' });
const plan = element('div', { className: 'plan', role: 'region', ariaLabel: 'Plan', tabIndex: 0 });
const status = element('p', { className: 'status', role: 'status' });
const fileBox = element('input', { type: 'text', id: 'file', placeholder: 'None: only the tasks that are queued already' });
const start = button(
  'Start',
  () => {
    showStatus({ text: 'Starting…', state: 'starting' });
    editor.postMessage({ kind: 'start', values });
  },
  'primary',
);

/** Start is off until the plan is that of the new values, so that nothing starts which has not been shown. */
function change(name: keyof RunFormValues, value: string): void {
  values = { ...values, [name]: value };
  start.disabled = true;
  disableUnused();
  editor.postMessage({ kind: 'change', values });
}

function disableUnused(): void {
  const disable = (name: RunFieldName, isUnused: boolean): void =>
    void rows.get(name)?.querySelector('input, textarea')?.toggleAttribute('disabled', isUnused);
  for (const name of ['network', 'writable', 'readable', 'keptVariables'] as const) disable(name, Boolean(values.noSandbox));
  disable('reviewConfidence', !values.reviewer);
}

/** A CLI that was chosen once and is no longer installed is listed too, or it could not be taken out. */
const withChosen = (clis: RunFormPage['clis'], chosen: string[]): RunFormPage['clis'] => [
  ...clis,
  ...chosen.filter((name) => name && clis.every((cli) => cli.name !== name)).map((name) => ({ name, title: name })),
];

function cliBoxes(installed: RunFormPage['clis']): HTMLElement {
  const chosen = values.clis?.split(',') ?? [];
  const clis = withChosen(installed, chosen);
  const boxes = clis.map(({ name }) => element('input', { type: 'checkbox', value: name, checked: chosen.includes(name) }));
  const labels = boxes.map((box, index) => element('label', {}, box, new Text(clis[index]?.title)));
  const onchange = (): void => change('clis', boxes.flatMap(({ checked, value }) => (checked ? value : [])).join(','));
  return element('div', { className: 'clis', role: 'group', ariaLabel: 'CLIs', onchange }, ...labels);
}

function controlOf(name: RunFieldName, { kind, hint = '', choices = [] }: RunField, clis: RunFormPage['clis']): HTMLElement {
  const value = values[name] ?? '';
  if (kind === 'clis') return cliBoxes(clis);
  if (kind === 'switch') {
    const box = element('input', { type: 'checkbox', id: name, checked: value !== '' });
    box.onchange = () => change(name, box.checked ? 'on' : '');
    return box;
  }
  const offered = [
    { name: '', title: hint },
    ...(kind === 'reviewer' ? withChosen(clis, [value]) : withChosen([], [...choices])),
  ];
  const control =
    kind === 'reviewer' || kind === 'choice'
      ? element('select', {}, ...offered.map((each) => element('option', { value: each.name, textContent: each.title })))
      : kind === 'lines'
        ? element('textarea', { rows: Math.max(1, value.split('\n').length), placeholder: hint })
        : element('input', { type: 'text', placeholder: hint });
  return Object.assign(control, { id: name, value, spellcheck: false, oninput: () => change(name, control.value) });
}

function rowOf(name: RunFieldName, field: RunField, clis: RunFormPage['clis']): HTMLElement {
  const label = element('label', { htmlFor: name, textContent: field.label });
  const title = element('div', { className: 'title' }, label, element('span', { className: 'flag', textContent: field.flag }));
  const control = controlOf(name, field, clis);
  if (field.kind === 'switch') title.prepend(control);
  const row = element('div', { className: 'field' }, title, ...(field.kind === 'switch' ? [] : [control]));
  rows.set(name, row);
  return row;
}

function fileRow(): HTMLElement {
  Object.assign(fileBox, { value: values.file ?? '', spellcheck: false, oninput: () => change('file', fileBox.value) });
  const browse = button('Browse…', () => editor.postMessage({ kind: 'browse' }));
  const label = element('label', { htmlFor: 'file', textContent: 'List of tasks to add' });
  const title = element('div', { className: 'title' }, label);
  return element('div', { className: 'field' }, title, element('div', { className: 'file' }, fileBox, browse));
}

function show(page: RunFormPage): void {
  values = page.values;
  const fields = Object.entries(page.fields) as [RunFieldName, RunField][];
  const groups = [...new Set(fields.map(([, { group }]) => group))].map((title, index) => {
    const own = fields.filter(([, { group }]) => group === title);
    const content = own.map(([name, field]) => rowOf(name, field, page.clis));
    const open = own.some(([name]) => values[name]);
    return index === 0
      ? element('div', {}, fileRow(), ...content)
      : element('details', { open }, element('summary', { textContent: title }), ...content);
  });
  options.replaceChildren(...groups);
  const cancel = button('Cancel', () => editor.postMessage({ kind: 'cancel' }));
  document.body.replaceChildren(element('main', {}, options, plan), element('footer', {}, status, start, cancel));
  start.disabled = true;
  disableUnused();
}

function showStatus({ text, state, sections, marked = [] }: RunFormStatus): void {
  status.textContent = text;
  status.classList.toggle('error', state === 'mistaken');
  // The cause of a mistake may be mended outside the form, and Start then plans again.
  start.disabled = state === 'busy' || state === 'starting';
  start.textContent = state === 'mistaken' ? 'Try Again' : 'Start';
  options.disabled = state === 'starting';
  plan.classList.toggle('outdated', state !== 'ready');
  for (const [name, row] of rows) {
    row.classList.toggle('marked', marked.includes(name));
    if (marked.includes(name)) row.closest('details')?.setAttribute('open', '');
  }
  if (!sections) return;
  const partsOf = ([title, lines]: [string, string[]]): HTMLElement[] => [
    element('h2', { textContent: title }),
    ...lines.map((textContent) => element('p', { textContent })),
  ];
  plan.replaceChildren(...sections.flatMap(partsOf));
}

addEventListener('message', ({ data }: MessageEvent<ToRunForm>) => {
  if (data.kind === 'page') show(data.page);
  else if (data.kind === 'status') showStatus(data.status);
  else change('file', (fileBox.value = data.file));
});
editor.postMessage({ kind: 'ready' });
