// The project of the night's demo, its backlog, and what the simulated agents do with each task.

export const NIGHT_CHECK = 'sh check.sh';

/** The check wants every link of the menu to have its page. */
export const NIGHT_FILES = {
  'check.sh':
    'for page in $(cat menu.txt); do test -s "$page" || { echo "menu.txt links to $page, which is missing"; exit 1; }; done\n',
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
`;

interface NightTurn {
  /** These files are written, and these pages are added to the menu. */
  files?: Record<string, string>;
  links?: string[];
  /** A turn with a question does not report. */
  question?: string;
}

const page = (name: string): NightTurn => ({ files: { [`${name}.html`]: `<h1>${name}</h1>\n` }, links: [`${name}.html`] });

/** `cart` and `about` both add to the menu, and so conflict. `checkout` at first only claims to have written its page. */
export function planNightTurn(task: string, isFirstTurn: boolean): NightTurn {
  if (task === 'payments') return { question: 'Should I use the provider of the old shop, or a new one?' };
  if (task === 'privacy') return { files: { 'privacy.html': '<h1>We keep nothing</h1>\n' } };
  if (task === 'logo') return { files: { 'logo.txt': '(\\__/)\n' } };
  return task === 'checkout' && isFirstTurn ? { links: ['checkout.html'] } : page(task);
}
