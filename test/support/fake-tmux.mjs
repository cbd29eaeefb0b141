// A tmux that fills in whatever format it is given, so that a test depends on neither the fields nor their separator.

/** The offset of the first `wanted` that is outside every `#{...}`. */
function outside(text, wanted, from = 0) {
  for (let at = from, depth = 0; at < text.length; at += 1) {
    if (depth === 0 && text[at] === wanted) return at;
    if (text.startsWith('#{', at)) depth += 1;
    else if (text[at] === '}') depth -= 1;
  }
  return -1;
}

function operands(text) {
  const comma = outside(text, ',');
  return comma < 0 ? [text] : [text.slice(0, comma), ...operands(text.slice(comma + 1))];
}

const isTrue = (text) => text !== '' && text !== '0';
const OPERATORS = {
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '<': (a, b) => a < b,
  '||': (a, b) => isTrue(a) || isTrue(b),
  '&&': (a, b) => isTrue(a) && isTrue(b),
};

function evaluate(expression, variables) {
  const valueOf = (text) => (text.includes('#{') ? fill(text, variables) : evaluate(text, variables));
  if (/^@?\w+$/.test(expression)) return String(variables[expression] ?? '');
  if (expression.startsWith('?')) {
    const [condition, yes, no] = operands(expression.slice(1));
    return fill(isTrue(valueOf(condition)) ? yes : no, variables);
  }
  const [, pattern, replacement, subject] = /^s\/([^/]*)\/([^/]*)\/:(.*)$/s.exec(expression) ?? [];
  if (subject) return valueOf(subject).replace(new RegExp(pattern, 'g'), replacement);
  const [, sign, both] = /^([^:]+):(.*)$/s.exec(expression) ?? [];
  const operator = OPERATORS[sign];
  if (operator) return operator(...operands(both).map((each) => fill(each, variables))) ? '1' : '0';
  throw new Error(`The fake tmux does not know the format #{${expression}}.`);
}

function fill(format, variables) {
  const start = format.indexOf('#{');
  if (start < 0) return format;
  const end = outside(format, '}', start + 2);
  return format.slice(0, start) + evaluate(format.slice(start + 2, end), variables) + fill(format.slice(end + 1), variables);
}

/** Each pane is its format variables, and `ansi` for its screen. `alter` changes what is printed. */
export function fakeTmux(panes, alter = (output) => output) {
  function print([name, ...words]) {
    const after = (flag) => words[words.indexOf(flag) + 1];
    const target = panes.find((pane) => pane.pane_id === after('-t'));
    if (name === 'list-panes') return panes.map((pane) => `${fill(after('-F'), pane)}\n`).join('');
    if (name.startsWith('display')) return `${fill(words.at(-1), target)}\n`;
    if (name === 'capture-pane') return `${target.ansi}\n`;
    throw new Error(`The fake tmux does not know the command ${name}.`);
  }
  return {
    async run(args) {
      const commands = [[]];
      for (const word of args) {
        if (word === ';') commands.push([]);
        else commands.at(-1).push(word);
      }
      // execa takes the last newline off.
      return alter(commands.map(print).join('').replace(/\n$/, ''));
    },
  };
}
