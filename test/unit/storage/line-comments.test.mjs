import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commentFolderOf, deleteSentComments, readComments, writeComment } from '../../../src/storage/line-comments.ts';

const COMMENT = { task: 'cart', path: 'a b/ü.js', side: 'after', line: 2, quote: ['total'], text: 'Why?', writtenAt: 5 };

describe('stored comments', () => {
  let workspace;
  beforeEach(() => {
    workspace = { private: mkdtempSync(join(process.env.RIG_TMP, 'comments-')) };
  });

  it('are read in version 1, and a damaged or newer file is named and left alone', () => {
    const folder = commentFolderOf(workspace);
    const files = { a: JSON.stringify({ version: 1, ...COMMENT }), b: JSON.stringify({ ...COMMENT, version: 2 }), c: '{"ver' };
    mkdirSync(folder);
    for (const [id, text] of Object.entries(files)) writeFileSync(join(folder, `${id}.json`), text);
    const { comments, unreadable } = readComments(workspace);
    assert.deepEqual(comments, [{ ...COMMENT, id: 'a' }]);
    deleteSentComments(workspace, comments);
    assert.deepEqual(
      unreadable.map((path) => readFileSync(path, 'utf8')),
      [files.b, files.c],
    );
  });

  it('stay if another window has added or edited them while the others were sent', () => {
    for (const id of ['sent', 'edited']) writeComment(workspace, { ...COMMENT, id });
    const { comments: sent } = readComments(workspace);
    writeComment(workspace, { ...COMMENT, id: 'edited', text: 'Why not?' });
    writeComment(workspace, { ...COMMENT, id: 'added', line: 1 });
    deleteSentComments(workspace, sent);
    assert.deepEqual(
      readComments(workspace).comments.map(({ id }) => id),
      ['added', 'edited'],
    );
  });
});
