// Finds the values in a file that is copied into worktrees, such as `.env`, and hides them in a text.

const HIDDEN = '(hidden)';

/** A name, and a value that is either quoted or reaches to the end of the line, as in `.env`, JSON, YAML, TOML and INI files. */
const ASSIGNMENT = /([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(?:\d+|true|false|null)(?=[,}])|([^\s{[].*))/g;
const LIST_ITEM = /(?<=[[,]\s*)"([^"\n]+)"(?=\s*[,\]])/g;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/g;
const SECRET_NAME = /key|secret|token|pass|pwd|credential|auth|salt|private/i;
/** Code is full of these, and they tell nothing about anybody. */
const COMMONPLACE =
  /^(true|false|null|none|[\d.]{1,5}|development|production|staging|disabled|(\w+:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?\/?)$/i;
/** A shorter value counts only as a whole word, since it may be a part of another by chance. */
const UNMISTAKABLE_LENGTH = 12;
/** A file of so few lines is a secret as a whole, even if it has spaces. */
const SHORT_FILE_LINES = 2;

function isWorthHiding(name: string, value: string): boolean {
  if (COMMONPLACE.test(value) || !/[\p{L}\p{N}]/u.test(value)) return false;
  const isMixed = /\d/.test(value) && /[a-z]/i.test(value);
  return value.length >= (SECRET_NAME.test(name) ? 4 : isMixed ? 6 : 8);
}

export function valuesIn(text: string): string[] {
  const found: [name: string, value: string][] = [];
  for (const [, name = '', doubleQuoted, singleQuoted, bare] of text.matchAll(ASSIGNMENT)) {
    const value = doubleQuoted ?? singleQuoted ?? bare?.replace(/\s+#.*|,\s*$/, '') ?? '';
    // A key that spans lines is printed with real line breaks, whichever way the file has them.
    for (const line of value.split(/\n|\\n/)) found.push([name, line], [name, line.replace(/\\(.)/g, '$1')]);
  }
  for (const [, item = ''] of text.matchAll(LIST_ITEM)) found.push(['', item]);
  for (const [, password = ''] of text.matchAll(URL_PASSWORD)) found.push(['password', password]);
  for (const [, password = ''] of text.matchAll(/\bpassword[ \t]+(\S+)/g)) found.push(['password', password]);
  const lines = text.trim().split('\n');
  for (const line of lines.map((each) => each.trim())) {
    const isBare = /^[^\s=:#[]+=*$/.test(line) && !/^[A-Z_]+=$/.test(line);
    if (isBare || (lines.length <= SHORT_FILE_LINES && !/[=:#]/.test(line))) found.push(['', line]);
  }
  const values = found.flatMap(([name, value]) => (isWorthHiding(name, value.trim()) ? value.trim() : []));
  return [...new Set(values)].filter((value) => !value.startsWith('-----'));
}

function patternOf(value: string): RegExp {
  const literal = value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(value.length < UNMISTAKABLE_LENGTH ? `(?<![A-Za-z0-9])${literal}(?![A-Za-z0-9])` : literal, 'g');
}

export const hasValue = (text: string, value: string): boolean => text.includes(value) && patternOf(value).test(text);

/** A headline or a label is cut off with an ellipsis, which may come in the middle of a value. */
function withoutCutValue(text: string, value: string): string {
  for (let length = value.length - 1; length >= 4; length -= 1)
    text = text.replaceAll(`${value.slice(0, length)}…`, `${HIDDEN}…`);
  return text;
}

/** `values` must have the longest first, since one may contain another. */
export function withValuesHidden(text: string, values: readonly string[]): string {
  for (const value of values) {
    if (text.includes(value)) text = text.replace(patternOf(value), HIDDEN);
    if (text.includes('…') && text.includes(value.slice(0, 4))) text = withoutCutValue(text, value);
  }
  return text;
}
