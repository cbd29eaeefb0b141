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

const page = (name: string): NightTurn => ({ files: { [`${name}.html`]: `<h1>${name}</h1>\n` }, links: [`${name}.html`] });

/** `cart` and `about` both add to the menu, and so conflict. `checkout` at first only claims to have written its page. */
export function planNightTurn(task: string, isFirstTurn: boolean): NightTurn {
  if (task === 'payments') return { question: 'Should I use the provider of the old shop, or a new one?' };
  // This task is held, as the earlier test wants the old name.
  if (task === 'rename' && !isFirstTurn)
    return { report: "The test had the shop's old name in it, so it has to change with the name." };
  if (task === 'rename') return { files: { 'home.html': '<h1>Acorns</h1>\n', 'name.test.sh': nameTest('Acorns') } };
  if (task === 'privacy') return { files: { 'privacy.html': '<h1>We keep nothing</h1>\n' } };
  if (task === 'logo') return { files: { 'logo.txt': '(\\__/)\n' } };
  return task === 'checkout' && isFirstTurn ? { links: ['checkout.html'] } : page(task);
}
