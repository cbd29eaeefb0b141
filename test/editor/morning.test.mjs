import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { clickAtOnce } from '../rig/editor.mjs';
import { closeEach, drive, openOn } from '../support/editor.mjs';
import { Night } from '../support/night.mjs';
import { REAL } from '../support/real.mjs';
import { openRunForm, reviewMoves } from '../support/review.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const CHECK = 'sh name.test.sh';
const FILES = { 'name.txt': 'Nuts\n', 'name.test.sh': 'grep -q Nuts name.txt\n', 'notes.txt': 'none\n' };
const BACKLOG = `- [ ] Add the cart (id: cart)
- [ ] Add a search box (id: search)
- [ ] Add a logo (id: logo)
- [ ] Rename the shop (id: rename)
- [ ] Add the taxes (id: taxes)
- [ ] Choose a colour (id: colour)
`;
const HOSTILE = '<b>Bold</b> [Click](command:workbench.action.closeWindow)';
const NIGHT_MS = 240_000;

/** Each plan is one step, so that none is left over when an agent is ended as soon as it has reported. */
function planNight(model) {
  const work = (key, script, report) => model.plan(key, [{ run: `${script}; tx done '${report}'` }]);
  work('Revise the work on "Add the cart"', "printf 'items\\ntotal in euros\\nbuy\\n' > cart.txt", 'The total is in euros.');
  work('Revise the work on "Add the taxes"', 'echo 19 > taxes.txt', 'The rate is 19.');
  work('with the earlier tests', 'true', 'The test had the old name in it.');
  work('Green, please', 'echo green > colour.txt', 'It is green.');
  work('Add the cart', "printf 'items\\ntotal\\nbuy\\n' > cart.txt", 'The cart lists its items, and has a total.');
  work('Add a search box', 'echo search > search.txt', HOSTILE);
  work('Add a logo', 'echo logo > logo.txt', 'It has a logo.');
  work('Rename the shop', "echo Acorns > name.txt; echo 'grep -q Acorns name.txt' > name.test.sh", 'It is renamed.');
  work('Add a footer', 'echo footer > footer.txt', 'It has a footer.');
  model.plan('Add the taxes', [{ run: 'tx done --status blocked "I do not know the rate."' }]);
  model.plan('Choose a colour', [{ run: 'tx msg --type ask-human "Blue or green?"' }]);
}

async function openFile(editor, name, text) {
  await editor.runCommand('Go to File...');
  await editor.answer('Search files by name', name);
  await editor.editorText(text);
}

async function startTheNight(editor, world, night) {
  await openFile(editor, 'backlog.md', 'Add the cart');
  let form = await openRunForm(editor);
  await form.field('Check').fill(CHECK);
  await form.says('6 tasks, 2 at a time');
  await form.button('Cancel').click();
  await editor.editorText('Add the cart');
  assert.deepEqual(await night.tasks(), {});

  form = await openRunForm(editor);
  await form.field('Check').fill('sh name.tset.sh');
  await form.field('Branch').fill('night');
  await form.field('Agents at once').fill('three');
  await form.says('Agents at once (--agents): Give a whole number');
  await form.field('Agents at once').fill('3');
  await form.field('Codex').check();
  await form.says('6 tasks, 3 at a time, into night');
  assert.match(await form.plan(), /1\. cart: Add the cart[^]*Sandbox[^]*claude: [^]*codex: /);
  assert.deepEqual(await night.tasks(), {});
  await form.button('Start').click();
  await form.says('The run did not start');
  await editor.shoot('morning 1 mistake');
  await form.field('Check').fill(CHECK);
  await form.says('6 tasks, 3 at a time, into night');
  await editor.shoot('morning 2 form');
  await form.start();
  await night.run(({ status, counts }) => status === 'ended' && counts.done === 3, NIGHT_MS);
}

async function decideWhatWaits(editor, world) {
  const review = reviewMoves(editor);
  await editor.runCommand('TX: Show Review');
  await editor.row('night', /^6 to review · 0 of 3 landed/);
  assert.deepEqual(
    (await editor.treeRows()).map(({ label }) => label),
    [
      'night',
      'Needs a Decision',
      'Rename the shop',
      'Add the taxes',
      'Choose a colour',
      'Merged',
      'Add the cart',
      'Add a search box',
      'Add a logo',
    ],
  );

  await editor.runCommand('TX: Review Next Task');
  await review.tab('Changes: Rename the shop');
  await review.diffLine('Acorns').waitFor();
  await review.shows(/^Rename the shop[^]*fails with the earlier tests[^]*The test had the old name in it/);
  await editor.shoot('morning 3 held');
  await editor.page.keyboard.press('Control+Alt+Enter');
  await world.taskRecord('rename', { status: 'done' });

  await editor.page.keyboard.press('Control+Alt+j');
  await review.tab('Task taxes');
  await review.shows(/^Add the taxes[^]*I do not know the rate/);
  await review.click('Revise');
  await editor.answer('What should be done differently?', 'Use a rate of 19');
  await world.taskRecord('taxes', { status: 'done' });

  // The rows stand still once both have been merged.
  for (const headline of ['Rename the shop', 'Add the taxes']) await editor.row(headline, /and merged/);
  await editor.clickRow('Choose a colour');
  await review.tab('Task colour');
  await review.shows(/^Choose a colour[^]*Blue or green\?/);
  await review.click('Answer');
  await (await review.pageWith('body[data-page=answer] textarea')).getByPlaceholder('Type your answer').fill('Green, please');
  await editor.page.keyboard.press('Enter');
  await world.taskRecord('colour', { status: 'done' });
}

async function commentAndRevise(editor, world) {
  const review = reviewMoves(editor);
  await editor.row('Choose a colour', /merged/);
  await editor.runCommand('TX: Review Next Task');
  await review.tab('Changes: Add the cart');
  await review.shows(/^Add the cart[^]*verified[^]*The cart lists its items/);
  await review.comment('total', 'Say which **currency**');

  await editor.page.reload();
  await review.show();
  await editor.row('Add the cart', /^1 comment · \+3 -0 in 1 file/);
  await review.open('Add the cart');
  await review.thread('Say which **currency**').waitFor();

  const second = drive(await editor.newWindow());
  await reviewMoves(second).show();
  await second.row('Add the cart', /^1 comment/);
  await reviewMoves(second).open('Add the cart');
  // The comment that is there moves the lines below it.
  await reviewMoves(second).thread('Say which **currency**').waitFor();
  await reviewMoves(second).comment('buy', 'Keep this one');
  await second.page.close();
  await review.thread('Keep this one').waitFor();
  await review.shows(/2 comments, not sent yet/);
  await editor.shoot('morning 4 comments');

  await review.click('Revise');
  await editor.answer('This sends your 2 comments', '');
  const isRevision = ({ prompt }) => prompt.includes('Revise the work on "Add the cart"');
  const { prompt } = await until(() => world.heard.find(isRevision), 'the revision');
  assert.match(prompt, /cart\.txt, line 2:.*> total.*Say which \*\*currency\*\*.*cart\.txt, line 3:.*> buy.*Keep this one/s);
  await review.thread('Keep this one').waitFor({ state: 'detached' });
  await review.shows(/Changes Since Revision[^]*The total is in euros/);
  await editor.row('Add the cart', /^\+3 -0 in 1 file · done/);
  await editor.runCommand('TX: Review Next Task');
  await review.tab('Since revision: Add the cart');
  await review.diffLine('euros').waitFor();
  await editor.useTheme('Light Modern', 'vs');
  await editor.shoot('morning 5 since');
  await review.click('Accept');
  await review.shows(/^Add the cart\s+.* reviewed/);
}

async function reviewTheRest(editor, world, night) {
  const review = reviewMoves(editor);
  await review.click('Next');
  await review.tab('Add a search box');
  await review.shows(/^Add a search box[^]*<b>Bold<\/b> \[Click\]\(command:/);
  await review.click('Accept');
  await review.shows(/^Add a search box\s+.* reviewed/);

  await review.click('Next');
  await review.tab('Add a logo');
  await review.shows(/^Add a logo/);
  // This key passes the empty argument that a command gets from a row which is being redrawn. That need not be the task in front.
  await editor.page.keyboard.press('F9');
  await editor.page.getByPlaceholder('Which task?').waitFor();
  await editor.dismissPicker();
  await review.click('Reject');
  await review.shows(/^Add a logo\s+rejected/);
  await review.click('Undo Rejection');
  await review.shows(/^Add a logo\s+done/);
  assert.ok((await night.filesOn('night')).includes('logo.txt'));
  await review.click('Reject');
  await review.shows(/^Add a logo\s+rejected/);
  await editor.shoot('morning 6 rejected');

  for (const headline of ['Add the taxes', 'Choose a colour']) {
    await review.click('Next');
    await review.tab(headline);
    await review.shows(new RegExp(`^${headline}`));
    await review.click('Accept');
    await review.shows(new RegExp(`^${headline}\\s+.* reviewed`));
  }
  await night.run();
  await editor.row('night', /^0 of 5 landed/);
}

async function landTheRest(editor, world, night) {
  world.write('mine.txt', 'mine\n');
  await world.git('add', 'mine.txt');
  await world.git('commit', '-qm', 'Move on meanwhile');
  world.write('notes.txt', 'not committed\n');
  await editor.runCommand('TX: Land');
  await editor.pick('Add the cart');
  await editor.answer("The commit's subject", 'Add a cart with its total');
  await editor.item('Add a cart with its total').waitFor();
  await editor.shoot('morning 7 land');
  await editor.pick('Land 5 commits on main');
  await editor.row('night', /^5 of 5 landed/);
  await editor.shoot('morning 8 landed');
  // A toast goes after some seconds, and its buttons stay in the list of notifications.
  await editor.runCommand('Notifications: Show Notifications');
  await clickAtOnce(editor.page.locator('.notifications-center').getByRole('button', { name: 'Clean Up' }));
  await until(async () => !(await night.branches()).includes('night'), "the run's branch to be removed");
  await editor.runCommand('Notifications: Clear All Notifications');

  const subjects = (await world.git('log', '--format=%s', 'main')).trim().split('\n');
  assert.deepEqual(subjects.slice(0, 5).sort(), [
    'Add a cart with its total',
    'Add a search box',
    'Add the taxes',
    'Choose a colour',
    'Rename the shop',
  ]);
  assert.deepEqual(subjects.slice(5), ['Move on meanwhile', 'First']);
  assert.equal(readFileSync(join(world.root, 'notes.txt'), 'utf8'), 'not committed\n');
  const script = `git clone -q . "$1" && cd "$1" && for each in $(git rev-list main); do git checkout -q $each && ${CHECK} && echo passes; done`;
  const { stdout } = await world.exec('sh', ['-c', script, 'sh', join(world.stage.root, 'landed')]);
  assert.equal(stdout, 'passes\n'.repeat(7));
}

async function runASecondNight(editor, world, night) {
  world.write('backlog.md', `${BACKLOG}- [ ] Add a footer (id: footer)\n`);
  await openFile(editor, 'backlog.md', 'Add a footer');
  const form = await openRunForm(editor);
  await form.says('1 task, 3 at a time, into night');
  assert.equal(await form.field('Check').inputValue(), CHECK);
  await editor.shoot('morning 9 second form');
  await form.start();
  await world.taskRecord('footer', { status: 'done' });
  assert.equal(await world.git('diff', '--name-only', 'main', 'night'), 'footer.txt\n');
  assert.equal((await night.filesOn('night')).includes('logo.txt'), false);
  await editor.runCommand('TX: Show Review');
  await editor.row('night', /^1 to review · 0 of 1 landed/);
  await editor.row('night', /^5 of 5 landed/);
  await editor.shoot('morning 10 second night');
}

describe('the morning, in the editor, on the real CLIs', function () {
  this.timeout(900_000);
  closeEach();
  World.each({ real: REAL, config: STEADY });

  it('reviews six tasks, revises, rejects and lands, and starts the next night from there', async function () {
    const { world } = this;
    const night = await Night.open(world, undefined, FILES);
    world.write('backlog.md', BACKLOG);
    planNight(world.stage.model);
    const keybindings = [{ key: 'f9', command: 'txSquirrel.rejectTask', args: null }];
    const editor = (this.editor = await openOn(world, { settings: { 'txSquirrel.notifications': 'off' }, keybindings }));
    for (const part of [startTheNight, decideWhatWaits, commentAndRevise, reviewTheRest, landTheRest, runASecondNight])
      await part(editor, world, night);
  });
});
