// What a pane shows, as lines of text.

export interface Screen {
  lines: string[];
  /** The same lines with dim text blanked out. What a person typed is solid; a suggestion or placeholder is dim. */
  solid: string[];
  cursor: { x: number; y: number; visible: boolean };
}

interface Style {
  dim: boolean;
  inverse: boolean;
}

function restyle(style: Style, parameters: string): Style {
  let { dim, inverse } = style;
  const codes = parameters.split(';');
  for (let at = 0; at < codes.length; at += 1) {
    const code = codes[at];
    // A colour's own numbers, as in 38;2;r;g;b, are not styles.
    if (code === '38' || code === '48' || code === '58') at += codes[at + 1] === '5' ? 2 : 4;
    else if (code === '' || code === '0') {
      dim = false;
      inverse = false;
    } else if (code === '2' || code === '22') dim = code === '2';
    else if (code === '7' || code === '27') inverse = code === '7';
  }
  return { dim, inverse };
}

/** Reads the output of `capture-pane -e`, in which a style carries on from one line to the next. */
export function parseScreen(ansi: string, cursor: Screen['cursor']): Screen {
  const screen: Screen = { lines: [], solid: [], cursor };
  let style: Style = { dim: false, inverse: false };
  for (const line of ansi.replace(/\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x0e\x0f]/g, '').split('\n')) {
    const runs: (Style & { text: string })[] = [];
    for (const [index, part] of line.split(/\x1b\[([\d;:]*)m/).entries()) {
      if (index % 2 === 1) style = restyle(style, part);
      else if (part) runs.push({ ...style, text: part.replaceAll('\u00a0', ' ') });
    }
    // Claude Code draws its cursor as an inverse cell, over the first character of a suggestion.
    const isDim = (run: (typeof runs)[number], at: number): boolean =>
      run.dim || (run.inverse && run.text.length <= 2 && runs[at + 1]?.dim === true);
    const whole = runs.map((run) => run.text);
    const solid = runs.map((run, at) => (isDim(run, at) ? ' '.repeat(run.text.length) : run.text));
    screen.lines.push(whole.join('').trimEnd());
    screen.solid.push(solid.join('').trimEnd());
  }
  return screen;
}

export const lastLines = (screen: Screen | undefined, count: number): string[] =>
  screen?.lines.filter((line) => line.trim() !== '').slice(-count) ?? [];
