import assert from 'node:assert/strict';
import * as claude from '../../../src/adapters/claude/proposals.ts';
import * as codex from '../../../src/adapters/codex/proposals.ts';
import { sidesOfEdit } from '../../../src/core/agent/proposals.ts';

const patchOf = (body) => `*** Begin Patch\n${body}\n*** End Patch`;
const PATCH = patchOf('*** Update File: a.txt\n@@\n one\n-two\n+2');
const screenOf = (text) => ({ lines: text.split('\n') });
const after = ([{ files }], present) => sidesOfEdit(files[0], present).after;

describe('what an agent proposes', () => {
  for (const [form, input] of Object.entries({
    'a bare patch': PATCH,
    'an argument': `text(await tools.apply_patch(${JSON.stringify(PATCH)}));`,
    'a variable': `const patch = \`${PATCH}\`;\nawait tools.apply_patch(patch)`,
  }))
    it(`is read from ${form}`, () =>
      assert.equal(after(codex.proposalsIn(input), 'none\ntwo\none\r\ntwo\r\n'), 'none\ntwo\none\n2\n'));

  it('is not guessed from a script that computes it', () => {
    for (const argument of [
      `${JSON.stringify(PATCH)}.replace("2", "3")`,
      `${JSON.stringify(PATCH)} + rest`,
      `\`${PATCH.replace('+2', '+${x}')}\``,
    ])
      assert.deepEqual(codex.proposalsIn(`await tools.apply_patch(${argument})`), []);
  });

  it('applies each part of a patch after the one before, and after its heading', () => {
    const proposal = codex.proposalsIn(patchOf('*** Update File: a\n@@ b:\n-x\n+1\n@@\n-x\n+2\n@@\n+end'));
    assert.equal(after(proposal, 'a:\nx\nb:\nx\nx'), 'a:\nx\nb:\n1\n2\nend\n');
  });

  it('takes a replacement as plain text, once or everywhere', () => {
    const edit = (more) => claude.proposalsIn('Edit', { file_path: '/a', old_string: 'x', new_string: '$&$&', ...more });
    assert.deepEqual([after(edit(), 'x x'), after(edit({ replace_all: true }), 'x x')], ['$&$& x', '$&$& $&$&']);
  });

  it('shows only the replaced parts if the file has changed', () => {
    assert.deepEqual(sidesOfEdit(codex.proposalsIn(PATCH)[0].files[0], 'other\n'), {
      before: 'one\ntwo\n',
      after: 'one\n2\n',
      isWhole: false,
    });
  });

  it('is offered only if the dialog agrees with it, and with no other', () => {
    const dialog = screenOf(
      '────\n Edit file\n a.txt\n╌╌╌╌\n 2 -two\n 2 +deux\n╌╌╌╌\n Do you want to make this edit to a.txt?\n ❯ 1. Yes\n   2. No',
    );
    const edit = (file_path, new_string) => claude.proposalsIn('Edit', { file_path, old_string: 'two', new_string });
    const offered = (...proposals) => claude.readReview(dialog, proposals.flat())?.proposal;
    assert.deepEqual(offered(edit('/a.txt', 'zwei'), edit('/a.txt', 'deux')), edit('/a.txt', 'deux')[0]);
    assert.deepEqual(
      [
        offered(edit('/b.txt', 'deux')),
        offered(edit('/a.txt', 'zwei')),
        offered(edit('/a.txt', 'deux'), edit('/x/a.txt', 'deux')),
      ],
      [undefined, undefined, undefined],
    );
  });

  it('gives a long command only if the part that shows is its own', () => {
    const dialog = screenOf(
      '  Would you like to run the following command?\n  $ touch a\n  touch b\n  [… 66 lines] ^a view all\n› 1. Yes\n  2. No',
    );
    const offered = (text) => codex.readReview(dialog, [{ kind: 'command', text }])?.subject;
    assert.deepEqual([offered('touch a\ntouch b\ntouch c'), offered('rm a\ntouch b')], ['touch a\ntouch b\ntouch c', undefined]);
  });
});
