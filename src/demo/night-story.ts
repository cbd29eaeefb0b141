// The project of the night's demo, its backlog, and what the simulated agents do with each task.

export const NIGHT_CHECK = 'sh check.sh';

const nameTest = (name: string): string => `grep -q "${name}" home.html || { echo "home.html does not say ${name}"; exit 1; }\n`;

/** The check wants every link of the menu to have its page, and the tests to pass. */
export const NIGHT_FILES = {
  'check.sh':
    'for page in $(cat menu.txt); do test -s "$page" || { echo "menu.txt links to $page, which is missing"; exit 1; }; done\n' +
    'for test in *.test.sh; do sh "$test" || exit 1; done\n',
  'name.test.sh': nameTest('Nuts and Bolts'),
  'menu.txt': 'home.html\n',
  'home.html': '<h1>Nuts and Bolts</h1>\n',
};

export const NIGHT_BACKLOG = `
- [ ] Add the cart page (id: cart)
- [ ] Add the about page (id: about)
- [ ] Write the privacy policy (id: privacy)
- [ ] Add the checkout page (id: checkout) (after: cart)
- [ ] Choose a payment provider (id: payments)
- [ ] Add a logo (id: logo)
- [ ] Rename the shop to Acorns (id: rename)
`;

interface NightTurn {
  /** These files are written, and these pages are added to the menu. */
  files?: Record<string, string>;
  links?: string[];
  /** A turn with a question does not report. */
  question?: string;
  report?: string;
}

const page = (name: string, body = ''): NightTurn => ({
  files: { [`${name}.html`]: `<h1>${name}</h1>\n${body}` },
  links: [`${name}.html`],
  report: `I have written ${name}.html, and added it to the menu. The check passes.`,
});

const BODIES: Record<string, string> = {
  cart: '<table id="items">\n  <tr><th>Item</th><th>Count</th><th>Price</th></tr>\n</table>\n<p>Total: <span id="total">0</span></p>\n<button>Buy</button>\n',
  about: '<p>We have sold nuts and bolts since last autumn.</p>\n',
  checkout: '<form>\n  <input name="address" required>\n  <button>Order</button>\n</form>\n',
};

/** The file in which each task's simulated agent notes a revision. */
const fileOf = (task: string): string => ({ logo: 'logo.txt', rename: 'home.html' })[task] ?? `${task}.html`;

/** A simulated agent cannot do what is asked, so it writes the request into its file, where the next diff shows it. */
export function planRevision(task: string, prompt: string, textOf: (path: string) => string): NightTurn | undefined {
  const asked = /Revise the work on .*?«(.*)»/s.exec(prompt)?.[1];
  if (asked === undefined) return undefined;
  const note = asked.split(' ⏎ ').filter((line) => !line.startsWith('>'));
  return {
    files: { [fileOf(task)]: `${textOf(fileOf(task))}<!-- Revised: ${note.join(' ')} -->\n` },
    report: 'I am only simulated, so I have noted your request in the file.',
  };
}

/** `cart` and `about` both add to the menu, and so conflict. `checkout` at first only claims to have written its page. */
export function planNightTurn(task: string, isFirstTurn: boolean): NightTurn {
  if (task === 'payments' && isFirstTurn) return { question: 'Should I use the provider of the old shop, or a new one?' };
  // This task is held, as the earlier test wants the old name.
  if (task === 'rename' && !isFirstTurn)
    return { report: "The test had the shop's old name in it, so it has to change with the name." };
  if (task === 'rename') return { files: { 'home.html': '<h1>Acorns</h1>\n', 'name.test.sh': nameTest('Acorns') } };
  if (task === 'privacy') return { files: { 'privacy.html': '<h1>We keep nothing</h1>\n' } };
  if (task === 'logo') return { files: { 'logo.txt': '(\\__/)\n' } };
  return task === 'checkout' && isFirstTurn ? { links: ['checkout.html'] } : page(task, BODIES[task]);
}
