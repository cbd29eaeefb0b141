import assert from 'node:assert/strict';
import { formatMessage, parseMessage } from '../../../src/storage/message-file.ts';
import { decodeText } from '../../../src/system/encoding.ts';

describe('message files', () => {
  const WANTED = { to: 'mesh/one', type: 'task', headline: 'Fix: the "thing" #3', body: 'Café\n\n---\n\nto: nobody' };
  const clean = `---\nto: mesh/one\ntype: task\nheadline: Fix: the "thing" #3\ntimestamp: $(date -u)\n---\n\n${WANTED.body}\n`;
  for (const [name, content] of Object.entries({
    'front matter that is not YAML, a nonsense timestamp and a rule in the body': clean,
    CRLF: clean.replaceAll('\n', '\r\n'),
    'a BOM and leading blank lines': `\ufeff\n \n${clean}`,
    'a code fence around it all': `\`\`\`markdown\n${clean}\`\`\`\n`,
    'colour codes': clean.replace('to: mesh/one', '\x1b[32mto: mesh/one\x1b[0m'),
    'UTF-16': Buffer.from(`\ufeff${clean}`, 'utf16le'),
    'other letter case': clean.replace('to:', 'TO :').replace('type: task', 'Type: Task'),
    'quotes and a comment': clean.replace('mesh/one', '"mesh/one" # the writer'),
    'spaces after the fences': clean.replace('---\n', '---  \n').replace('---\n\nC', '--- \n\nC'),
    'a nested field of the same name': clean.replace('to:', 'extra:\n  to: other\nto:'),
    'what tx writes': formatMessage({ to: 'mesh/one', type: 'task', headline: WANTED.headline }, WANTED.body),
    'what tx writes of a text with a NUL': formatMessage(
      { to: 'mesh/one', type: 'task', headline: WANTED.headline },
      `\0${WANTED.body}`,
    ),
  })) {
    it(`are read with ${name}`, () => {
      const { to, type, headline, body } = parseMessage(decodeText(Buffer.from(content), 'a.md'));
      assert.deepEqual({ to, type, headline, body }, WANTED);
    });
  }

  it('are not read until their front matter is whole', () => assert.equal(parseMessage('---\nto: mesh/on'), undefined));

  it('take their headline from the first line that says something', () => {
    assert.equal(parseMessage('---\nto: core\n---\n## Question\n\nWhich one?').headline, 'Which one?');
  });

  it('cannot be given another field through a value', () => {
    assert.equal(parseMessage(formatMessage({ headline: 'x\nto: evil', to: 'good' }, 'body')).to, 'good');
  });
});
