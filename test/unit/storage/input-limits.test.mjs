import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { coordFolder } from '../../../src/storage/coord-files.ts';
import { ensureLedger } from '../../../src/storage/ledger-file.ts';
import { meshConfigPath } from '../../../src/storage/mesh-config.ts';
import { formatMessage } from '../../../src/storage/message-file.ts';
import { jsonLines, scratchEach } from '../../support/fixtures.mjs';

const MIB = 1024 * 1024;
const HEAP_MIB = 48;
/** Buffers are outside the heap, and the collector lets about 64 MiB of them gather before it runs. */
const GROWTH_MIB = 128;
/** Node reads a file of this size without complaint, so a reader with no limit would show in the peak. */
const HUGE_BYTES = 256 * MIB;

describe('input past a limit, under a memory cap', () => {
  scratchEach();
  let bundles;

  // One bundle starts far sooner than the TypeScript loader, and has no second thread to add to the peak.
  before(async () => {
    bundles = mkdtempSync(join(tmpdir(), 'tx-limits-'));
    await build({
      entryPoints: [join(import.meta.dirname, '../../support/past-limit.mjs')],
      outfile: join(bundles, 'child.cjs'),
      bundle: true,
      platform: 'node',
      mainFields: ['module', 'main'],
      logLevel: 'error',
    });
  });
  after(() => rmSync(bundles, { recursive: true, force: true }));

  function read(test, reader, argument = test.folder, stdin = 'ignore') {
    const words = [`--max-old-space-size=${HEAP_MIB}`, join(bundles, 'child.cjs'), reader, argument];
    const { status, stdout, stderr, error } = spawnSync(process.execPath, words, {
      cwd: test.folder,
      env: { HOME: join(test.folder, 'home'), TX_ROOT: test.workspace.root },
      stdio: [stdin, 'pipe', 'pipe'],
      encoding: 'utf8',
      timeout: test.timeout(),
    });
    assert.equal(status, 0, error ?? stderr);
    const { grownBytes, ...outcome } = JSON.parse(stdout);
    assert.ok(grownBytes < GROWTH_MIB * MIB, `its peak memory grew by ${Math.round(grownBytes / MIB)} MiB`);
    return outcome;
  }

  /** A sparse file that begins well. */
  function huge(test, path, start = '{}') {
    const full = test.write(path, start);
    truncateSync(full, HUGE_BYTES);
    return full;
  }

  function refused({ problem, remedy }, wanted) {
    assert.match(problem ?? 'It was not refused.', wanted);
    assert.ok(remedy);
  }

  const over = (name, limit) => new RegExp(`${name} has ${HUGE_BYTES} bytes, over the limit of ${limit}\\b`);
  const prompt = { type: 'user', message: { content: 'Go' }, timestamp: '2026-01-01T00:00:00Z' };
  const calling = (...ids) => ({ type: 'assistant', message: { content: ids.map((id) => ({ type: 'tool_use', id })) } });

  function logWithHugeLine(test, ...after) {
    const path = huge(test, 'log.jsonl', `${jsonLines([prompt, calling('first', 'second')])}{"tool_use_id":"first","content":"`);
    appendFileSync(path, `"}\n${jsonLines(after)}`);
    return path;
  }

  it('a log line is skipped, closes its call, and hides nothing after it', function () {
    const { result } = read(this, 'attach', logWithHugeLine(this, calling('third')));
    assert.deepEqual([result.lastPrompt, result.openCalls.map(({ id }) => id)], ['Go', ['second', 'third']]);
  });

  it('a log line is counted by a replay', function () {
    const { result } = read(this, 'replay', logWithHugeLine(this, { type: 'system', subtype: 'turn_duration' }));
    assert.deepEqual([result.skippedLines, result.turns[0].outcome], [1, 'done']);
  });

  it('a turn that began too far back is taken up in the middle', function () {
    const path = this.write('log.jsonl', jsonLines([prompt]));
    while (statSync(path).size < 32 * MIB) {
      truncateSync(path, statSync(path).size + MIB);
      appendFileSync(path, '\n');
    }
    appendFileSync(path, jsonLines([calling('last')]));
    const { result } = read(this, 'attach', path);
    assert.deepEqual([result.lastPrompt, result.openCalls[0].id], [undefined, 'last']);
  });

  it('of the open calls, only the last 200 and the start of each are kept', function () {
    assert.deepEqual(read(this, 'openCalls').result, [200, 200]);
  });

  it("Claude Code's status file is ignored", function () {
    assert.deepEqual(read(this, 'status', huge(this, 'status.json')), {});
  });

  it("Codex's pid file is ignored, and only the start of a log's first line is read", function () {
    huge(this, 'app-server-daemon/daemon.pid', '{"pid":42}');
    assert.deepEqual(read(this, 'daemonPid'), {});
    assert.deepEqual(read(this, 'lineage', huge(this, 'log.jsonl', '{"source":"subagent"')).result, { isSubAgent: true });
  });

  it('a message file becomes a dead letter that says why', function () {
    // Files from before the ledger are only history.
    ensureLedger(this.workspace);
    huge(this, join(this.workspace.messages, 'big.md'), formatMessage({ to: 'mesh/one', from: 'user' }, 'Text'));
    const [{ state, to, reason }] = read(this, 'inbox').result;
    assert.deepEqual([state, to], ['failed', 'mesh/one']);
    assert.match(reason, over('It', MIB));
  });

  it('front matter of millions of lines is none', function () {
    assert.deepEqual(read(this, 'frontMatter'), {});
  });

  it('a message to be sent is refused, and leaves no file', function () {
    refused(read(this, 'send'), /over the limit of 1048576/);
    assert.ok(!existsSync(this.workspace.messages));
  });

  it('a message on standard input is refused', function () {
    const input = openSync(huge(this, 'input'), 'r');
    const outcome = read(this, 'stdin', '', input);
    closeSync(input);
    refused(outcome, /too long for a message/);
  });

  it('both configs are reported', function () {
    for (const path of [this.workspace.userConfig, this.workspace.config]) huge(this, path);
    const { result } = read(this, 'config');
    assert.equal(result.length, 2);
    for (const problem of result) assert.match(problem, over('config.json', MIB));
  });

  it('a config that is small enough, but has too many parts or too many levels, is reported', function () {
    this.write(this.workspace.userConfig, `{"clis":{"a":{"args":[${'0,'.repeat(500_000)}]}}}`);
    this.write(this.workspace.config, '['.repeat(MIB));
    const { result } = read(this, 'config');
    assert.match(result[0], /config\.json:1 is past the limit of 50000 keys, values and signs\. Make it shorter/);
    assert.match(result[1], /config\.json:1 is nested too deeply/);
  });

  for (const [file, limit] of [
    ['mesh-configs/m.json', MIB],
    ['agents/a/config.json', MIB],
    ['agents/a/prompt.md', 96 * 1024],
    ['agents/a/task.md', 96 * 1024],
  ]) {
    it(`meshes/${file} is refused`, function () {
      this.write(meshConfigPath(this.workspace, 'm'), { agents: ['a'] });
      huge(this, join(this.workspace.meshes, file));
      refused(read(this, 'mesh'), over(file, limit));
    });
  }

  it('a mesh of too many agents is refused', function () {
    this.write(meshConfigPath(this.workspace, 'm'), { agents: Array.from({ length: 20_000 }, (_, index) => `a${index}`) });
    refused(read(this, 'mesh'), /must name at most 2000 agents/);
  });

  it("a worktree's .git file leads nowhere", function () {
    huge(this, 'project/.git', 'gitdir: ');
    assert.equal(read(this, 'root', this.workspace.root).result, this.workspace.root);
  });

  it('a state file gives no history and no caller, and is set aside', function () {
    const path = huge(this, join(this.workspace.stateFiles, 'mesh-one.json'));
    assert.deepEqual(read(this, 'stateFile').result, { history: [], setAside: [`${path}.corrupt-5`] });
    assert.ok(statSync(path).size < MIB);
  });

  it('a request file of tx coord is set aside with a complaint', function () {
    huge(this, join(coordFolder(this.workspace, 'requests'), 'big.json'), { v: 1, at: 1, op: 'status' });
    const { result } = read(this, 'requests');
    assert.deepEqual([result.read, readdirSync(coordFolder(this.workspace, 'malformed')).length], [[], 1]);
    assert.match(result.complaints[0], over('big.json', 64 * 1024));
  });

  it('a request is refused by tx coord before it is written', function () {
    refused(read(this, 'ask'), /The request is too long/);
    assert.ok(!existsSync(coordFolder(this.workspace, 'requests')));
  });

  it("an entry in a coordinator's queue is not parsed", function () {
    assert.deepEqual(read(this, 'entry'), { result: false });
  });

  for (const [reader, name, limit] of [
    ['port', 'the port', MIB],
    ['socket', "the owner's socket", 32 * MIB],
  ]) {
    it(`a body on ${name} is answered with 413`, function () {
      const { result } = read(this, reader);
      assert.equal(result.status, 413);
      refused(result, new RegExp(`over the limit of ${limit} bytes`));
    });
  }
});
