import assert from 'node:assert/strict';
import { join } from 'node:path';
import { readBacklogFile } from '../../../src/storage/backlog-file.ts';
import { loadConfig } from '../../../src/storage/config.ts';
import { meshConfigPath, readMesh } from '../../../src/storage/mesh-config.ts';
import { decodeText } from '../../../src/system/encoding.ts';
import { scratchEach } from '../../support/fixtures.mjs';

describe('text', () => {
  scratchEach();

  const text = '- Починить café\r\n';
  for (const [name, bytes] of Object.entries({
    'UTF-8': Buffer.from(text),
    'UTF-8 with a mark': Buffer.from(`\ufeff${text}`),
    'UTF-16LE with a mark': Buffer.from(`\ufeff${text}`, 'utf16le'),
    'UTF-16BE with a mark': Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  })) {
    it(`is read from ${name}`, () => assert.equal(decodeText(bytes, 'a.md'), '- Починить café\n'));
  }

  for (const [name, bytes] of Object.entries({
    'Windows-1251': Buffer.from('2d20cfeef7e8ede8f2fc0a', 'hex'),
    'Latin-1': Buffer.from('- café\n', 'latin1'),
    'UTF-16 without a mark': Buffer.from('- Mend it\n', 'utf16le'),
    'Latin-1 behind the mark of UTF-8': Buffer.from('\xef\xbb\xbf- café\n', 'latin1'),
  })) {
    it(`in ${name} is refused, with the name of its file`, function () {
      const { workspace } = this;
      const refusalOf = (path) => ({ message: `${path} is not UTF-8 text. Save it as UTF-8.` });
      const [backlog, prompt] = [join(workspace.root, 'backlog.md'), join(workspace.meshes, 'agents/one/prompt.md')];
      const badMesh = meshConfigPath(workspace, 'bad');
      for (const path of [backlog, prompt, badMesh, workspace.config]) this.write(path, bytes);
      this.write(meshConfigPath(workspace, 'good'), { agents: ['one'] });

      assert.throws(() => readBacklogFile(workspace, backlog), refusalOf(backlog));
      assert.throws(() => readMesh(workspace, 'bad'), refusalOf(badMesh));
      assert.throws(() => readMesh(workspace, 'good'), refusalOf(prompt));
      assert.ok(loadConfig(workspace).problems.join().includes(refusalOf(workspace.config).message));
    });
  }
});
