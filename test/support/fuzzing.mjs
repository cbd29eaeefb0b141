// Damage that keeps most of an input's shape, so that it gets past a parser's first check.
import fc from 'fast-check';

/**
 * The same cases on every run. For a longer search:
 * `FUZZ_SEED=2 FUZZ_TIMES=20 node --import ./test/support/typescript.mjs node_modules/mocha/bin/mocha.js -t 0 --recursive test/unit -g fuzzed`
 */
export const runs = (count) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: count * Number(process.env.FUZZ_TIMES ?? 1),
});

const PROTOTYPE_KEYS = ['__proto__', 'constructor', 'toString', 'valueOf', 'length'];
const ODD_TEXT = [
  ...'\0\x07\b\t\n\r\x0e\x1b\x1f\x7f\x85\x9b\u00a0\u2028\u202e\ufeff"\'`\\:#|/,{}[] é🐿',
  '\ud83d',
  '\r\n',
  '\x1b[2J',
  '\x1b[201~',
  '\x1b]0;title\x07',
  '9'.repeat(400),
  'long '.repeat(2000),
  '../',
  ...PROTOTYPE_KEYS,
];

/** `words` are those that the parser looks for. */
export const oddText = (words = []) =>
  fc
    .array(fc.oneof(fc.constantFrom(...ODD_TEXT), fc.constantFrom('', ...words), fc.string({ maxLength: 6 })), { maxLength: 5 })
    .map((parts) => parts.join(''));

/** Cuts, repeats and overwrites parts of a text. */
export function damagedText(texts, words) {
  const edit = fc.tuple(fc.nat(), fc.nat(40), fc.oneof(oddText(words), fc.constantFrom(0, 2)));
  const apply = (text, [where, length, change]) => {
    const at = where % (text.length + 1);
    const put = typeof change === 'number' ? text.slice(at, at + length).repeat(change) : change;
    return text.slice(0, at) + put + text.slice(at + length);
  };
  return fc.tuple(texts, fc.array(edit, { maxLength: 3 })).map(([text, edits]) => edits.reduce(apply, text));
}

/** A text as a file may hold it: mostly whole, but also in UTF-16, cut inside a character or with a wrong byte. */
export function damagedBytes(texts) {
  return fc.tuple(texts, fc.nat(11), fc.nat(), fc.nat(255)).map(([text, how, where, byte]) => {
    const bytes = how === 0 || how === 1 ? Buffer.from(`\ufeff${text}`, 'utf16le') : Buffer.from(text);
    const wide = bytes.findLastIndex((each) => each >= 0xc0);
    if (how === 1 || how === 2) return bytes.subarray(0, where % (bytes.length + 1));
    if (how === 3 && wide >= 0) return Buffer.concat([bytes.subarray(0, wide + 1), bytes.subarray(wide + 2)]);
    if (how === 4) bytes[where % bytes.length] = byte;
    return bytes;
  });
}

export const nested = (depth, open = '[', close = ']') => `${open.repeat(depth)}0${close.repeat(depth)}`;

/** As JSON text, because `JSON.stringify` cannot write the deep ones or the numbers that overflow. */
const ODD_JSON = [
  'null',
  'true',
  'false',
  '0',
  '-1',
  '0.5',
  '1e308',
  '-1e308',
  '1e999',
  '9007199254740993',
  '""',
  '[]',
  '{}',
  '[null]',
  '[[]]',
  '{"__proto__":{"polluted":true}}',
  '{"constructor":{"prototype":{"polluted":true}}}',
  '{"toString":0,"valueOf":0}',
  nested(3000),
  nested(10_000),
  nested(10_000, '{"a":', '}'),
];

const isBranch = (value) => typeof value === 'object' && value !== null;
const pathsIn = (value) =>
  isBranch(value) ? Object.keys(value).flatMap((key) => [[key], ...pathsIn(value[key]).map((path) => [key, ...path])]) : [];

function write(value, edits) {
  const own = edits.find(({ path }) => path.length === 0);
  if (own?.how === 'replace') return own.json;
  if (own?.how === 'wrap') return `[${JSON.stringify(value)}]`;
  if (!isBranch(value) || edits.length === 0) return JSON.stringify(value);
  const members = Object.keys(value).flatMap((key) => {
    const below = edits.filter(({ path }) => path[0] === key).map((edit) => ({ ...edit, path: edit.path.slice(1) }));
    const edit = below.find(({ path }) => path.length === 0);
    const member = (name, json) => (Array.isArray(value) ? json : `${JSON.stringify(name)}:${json}`);
    const kept = member(edit?.how === 'rename' ? edit.key : key, write(value[key], below));
    return edit?.how === 'drop' ? [] : edit?.how === 'add' ? [kept, member(edit.key, edit.json)] : [kept];
  });
  return Array.isArray(value) ? `[${members.join(',')}]` : `{${members.join(',\n')}}`;
}

/** The JSON text of one of `values`, with a few members replaced, renamed, added or dropped. It is still JSON. */
export function damagedJson(values, words) {
  const edit = fc.record({
    where: fc.nat(),
    how: fc.constantFrom('replace', 'replace', 'replace', 'wrap', 'drop', 'rename', 'add'),
    key: fc.oneof(fc.constantFrom(...PROTOTYPE_KEYS), oddText(words)),
    json: fc.oneof(
      fc.constantFrom(...ODD_JSON),
      oddText(words).map((text) => JSON.stringify(text)),
    ),
  });
  return fc.tuple(values, fc.array(edit, { maxLength: 4 })).map(([value, edits]) => {
    const paths = [[], ...pathsIn(value)];
    return write(
      value,
      edits.map((each) => ({ ...each, path: paths[each.where % paths.length] })),
    );
  });
}
