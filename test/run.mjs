// `npm test [-- SUITE... [MOCHA OPTIONS]]`: sets up, builds, and runs each suite in an environment built from nothing.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import {
  agentClis,
  chromium,
  CLIS,
  codeServer,
  Missing,
  newGit,
  offline,
  packages,
  program,
  ROOT,
  run,
  SEARCH_PATH,
} from './setup.mjs';
import { endLeftovers } from './support/leftovers.mjs';
import { remove } from './support/remove.mjs';

const LOADER = ['--enable-source-maps', '--import', join(ROOT, 'test/support/typescript.mjs')];
const FAILURES = join(ROOT, 'test/results/failures.txt');
const mochaOn = (files, timeoutS, ...options) => [
  join(ROOT, 'node_modules/mocha/bin/mocha.js'),
  `--reporter=${join(ROOT, 'test/support/reporter.cjs')}`,
  `--reporter-option=failures=${FAILURES}`,
  ...['--forbid-only', '--fail-zero', '--slow', '600000', '--timeout', String(timeoutS * 1000)].concat(options),
  ...files,
];
const mocha = (suite, ...rest) => mochaOn([`test/${suite}/**/*.test.mjs`], ...rest);

const done = new Set();
const once = (script) => done.has(script) || (run('npm', ['run', '--silent', script]) && done.add(script));

const redis = () => program(['redis-server'], ['redis-server', 'redis-tools'], ['redis']);

// Newer releases of Debian and Ubuntu have promtool in a package of its own.
const prometheus = () => (program(['prometheus']), program(['promtool'], ['promtool'], ['prometheus']));

function agents({ real }) {
  for (const [name, debian] of [['tmux'], ['git'], ['lsof'], ['openssl'], ['bwrap', ['bubblewrap']], ['ps', ['procps']]])
    program([name], debian);
  redis();
  if (real) agentClis();
  return { prefix: offline(), path: real ? [join(CLIS, 'node_modules/.bin')] : [], build: 'build' };
}

const editor = () => ({ ...agents({ real: true }), build: 'package', env: { CHROMIUM: chromium(), CODE_SERVER: codeServer() } });

/** Each says what it needs and how it is run. Those with `extra` run only when named. */
const SUITES = {
  unit: {
    needs: () => (program(['git']), program(['python3']), program(['bwrap'], ['bubblewrap']), {}),
    args: mocha('unit', 60, '--parallel', '--jobs', '3'),
  },
  tmux: {
    needs: () => (prometheus(), program(['zsh']), program(['fish']), { ...agents({ real: false }), env: { NEW_GIT: newGit() } }),
    args: mocha('tmux', 180, '--parallel', '--jobs', '4'),
  },
  live: { needs: () => agents({ real: true }), args: mocha('live', 240, '--parallel', '--jobs', '3') },
  editor: { needs: editor, args: mocha('editor', 240, '--parallel', '--jobs', '2') },
  // npm needs the user's own settings and the network. The test runs what it has installed without either.
  package: { needs: () => ({ ...agents({ real: false }), prefix: [], env: process.env }), args: mocha('package', 400) },
  smoke: {
    extra: true,
    needs: () => agents({ real: false }),
    args: mochaOn(['test/tmux/desktop.test.mjs', 'test/tmux/library.test.mjs'], 180, '--parallel', '--jobs', '2'),
  },
  gates: {
    extra: true,
    needs: () => (
      program(['git']),
      program(['make']),
      program(['pytest'], ['python3-pytest']),
      program(['go'], ['golang-go'], ['go']),
      program(['rake'], ['ruby']),
      { prefix: offline() }
    ),
    args: mocha('gates', 180),
  },
  replay: { extra: true, needs: () => (program(['git']), { prefix: offline() }), args: ['test/gates/replay.mjs'] },
  score: { extra: true, needs: () => agents({ real: true }), args: ['test/rig/score.mjs'] },
  bench: { extra: true, needs: () => agents({ real: false }), args: ['test/bench/fleet.mjs'] },
  night: { extra: true, needs: () => agents({ real: false }), args: ['test/bench/night.mjs'] },
  large: { extra: true, needs: () => agents({ real: false }), args: ['test/bench/large.mjs'] },
  sandbox: { extra: true, needs: () => agents({ real: false }), args: ['test/bench/sandbox.mjs'] },
  merges: { extra: true, needs: () => agents({ real: false }), args: ['test/bench/merges.mjs'] },
  soak: { extra: true, needs: () => agents({ real: false }), args: ['test/bench/soak.mjs'] },
  flood: { extra: true, needs: () => agents({ real: false }), args: ['test/bench/flood.mjs'] },
  window: { extra: true, needs: editor, args: ['test/bench/editor.mjs'] },
  timeline: { extra: true, needs: editor, args: ['test/bench/timeline.mjs'] },
  media: { extra: true, needs: editor, args: ['test/media.mjs'] },
  faults: { extra: true, needs: () => agents({ real: false }), args: ['test/faults.mjs'] },
};

async function runSuite({ needs, args }, more) {
  const { prefix = [], path = [], env, build } = needs();
  if (build && !once(build)) return false;
  // Not under /tmp, which Codex's sandbox may write to: a home there would prove nothing about sandboxes.
  const scratch = mkdtempSync('/var/tmp/tx-');
  const PATH = [...path, SEARCH_PATH].join(delimiter);
  const { TX_PROCESSES, TX_BASELINE, CI, SEEDS, LOOP_SEEDS } = process.env;
  // With a filter, a file in which no test matches is no failure.
  const own = more.length > 0 ? args.filter((word) => word !== '--fail-zero') : args;
  const [first, ...rest] = [...prefix, process.execPath, ...own, ...more];
  try {
    const passed = run(first, rest, {
      env: {
        HOME: scratch,
        LANG: 'C.UTF-8',
        CI,
        SEEDS,
        LOOP_SEEDS,
        TX_PROCESSES,
        TX_BASELINE,
        ...env,
        PATH,
        RIG_TMP: scratch,
        NODE_OPTIONS: LOADER.join(' '),
      },
    });
    // A suite that builds nothing starts neither tmux nor a supervisor.
    const leftovers = build ? await endLeftovers(scratch) : [];
    for (const { pid, command } of leftovers) console.error(`!!! LEFT RUNNING, and now ended: ${pid} ${command}`);
    return passed && leftovers.length === 0;
  } finally {
    await remove(scratch);
  }
}

const words = process.argv.slice(2);
const firstOther = words.findIndex((word) => !Object.hasOwn(SUITES, word));
const [named, more] = firstOther < 0 ? [words, []] : [words.slice(0, firstOther), words.slice(firstOther)];
if (named.length === 0 && more.length > 0) {
  console.error(`There is no suite "${more[0]}". Use ${Object.keys(SUITES).join(', ')}.`);
  process.exit(2);
}

packages();
mkdirSync(join(ROOT, 'test/results'), { recursive: true });
writeFileSync(FAILURES, '');
const verdicts = named.length === 0 ? [['lint', once('lint') ? 'passed' : 'FAILED']] : [];
for (const name of named.length > 0 ? named : Object.keys(SUITES).filter((suite) => !SUITES[suite].extra)) {
  console.log(`\n===== ${name} =====`);
  const startedAt = Date.now();
  try {
    verdicts.push([
      name,
      `${(await runSuite(SUITES[name], more)) ? 'passed' : 'FAILED'} in ${Math.round((Date.now() - startedAt) / 1000)} s`,
    ]);
  } catch (error) {
    if (!(error instanceof Missing)) throw error;
    verdicts.push([name, `${process.env.CI || named.length > 0 ? 'FAILED' : '!!! NOT RUN !!!'} It needs ${error.message}`]);
  }
}
console.log(`\n${readFileSync(FAILURES, 'utf8')}${verdicts.map(([name, verdict]) => `${name.padEnd(8)} ${verdict}`).join('\n')}`);
if (verdicts.some(([, verdict]) => verdict.startsWith('FAILED'))) process.exitCode = 1;
