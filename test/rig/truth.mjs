// Holds what an observer reported against what the driver knows to be true.

/** After the truth changes, an observer has this long to follow. How long it took is reported as lag. */
const GRACE_MS = 2500;

/** A hang cannot be told from a long thought within a scenario's length, so `stalled` allows both. */
const RIGHT = {
  idle: ['ready'],
  busy: ['working'],
  waiting: ['blocked'],
  limited: ['blocked', 'working'],
  stalled: ['working', 'distracted'],
  failed: ['error'],
  gone: ['error', 'killed', 'absent'],
};

export function score(truths, samples) {
  const result = { judged: {}, wrong: {}, mistakes: {}, flickers: 0, lagMs: {}, endedWrong: [] };
  const count = (table, key) => (table[key] = (table[key] ?? 0) + 1);
  for (const [index, { phase, at }] of truths.entries()) {
    if (!RIGHT[phase]) continue;
    const until = truths[index + 1]?.at ?? Infinity;
    const seen = samples.filter((sample) => sample.at >= at && sample.at < until);
    for (const { state } of seen.filter((sample) => sample.at >= at + GRACE_MS)) {
      count(result.judged, phase);
      if (RIGHT[phase].includes(state)) continue;
      count(result.wrong, phase);
      count(result.mistakes, `${phase} shown as ${state}`);
    }
    const last = seen.at(-1);
    if (last?.at >= at + GRACE_MS && !RIGHT[phase].includes(last.state))
      result.endedWrong.push(`${phase} shown as ${last.state}`);
    if (phase === 'busy')
      result.flickers +=
        seen
          .map(({ state }) => state)
          .join(' ')
          .match(/\bworking( ready| absent)+(?= working)/g)?.length ?? 0;
    // Lag counts only for a real change that lasted long enough to follow; null means that it never was.
    const first = seen.find(({ state }) => RIGHT[phase].includes(state));
    const changed = !['starting', phase].includes(truths[index - 1].phase);
    if (changed && (first || seen.at(-1)?.at >= at + GRACE_MS)) (result.lagMs[phase] ??= []).push(first ? first.at - at : null);
  }
  return result;
}
