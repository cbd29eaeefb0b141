// The child of input-limits.test.mjs: gives one reader its input, and prints what came of it and how much memory that took.
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { readStatus } from '../../src/adapters/claude/files.ts';
import { claude } from '../../src/adapters/claude/index.ts';
import { codex } from '../../src/adapters/codex/index.ts';
import { daemonPid, readLineage } from '../../src/adapters/codex/threads.ts';
import { PinnedLog } from '../../src/adapters/pinned-log.ts';
import { replayLog } from '../../src/adapters/replay.ts';
import { answer } from '../../src/api/owner-routes.ts';
import { openPort } from '../../src/api/port.ts';
import { callingAgent } from '../../src/cli/caller.ts';
import { Call } from '../../src/cli/coord-call.ts';
import { readStdin, store } from '../../src/cli/sending.ts';
import { RequestFiles } from '../../src/coordination/request-files.ts';
import { isRetryRequest } from '../../src/coordination/store.ts';
import { UserError } from '../../src/core/errors.ts';
import { EMPTY_TRANSCRIPT, foldEvent } from '../../src/core/agent/transcript.ts';
import { loadConfig } from '../../src/storage/config.ts';
import { readMesh } from '../../src/storage/mesh-config.ts';
import { parseMessage } from '../../src/storage/message-file.ts';
import { StateFiles } from '../../src/storage/state-files.ts';
import { openWorkspace } from '../../src/storage/workspace.ts';
import { anAgent } from './fixtures.mjs';
import { inboxOf, runtimeOf } from './fixtures.mjs';

const MIB = 1024 * 1024;
const workspace = openWorkspace('/', process.env);

/** Sends a body of a gigabyte, with no length declared, until the server answers. */
async function post(server, options) {
  const chunk = Buffer.alloc(64 * 1024, ' ');
  const body = Readable.from(Array.from({ length: (1024 * MIB) / chunk.length }, () => chunk));
  const call = request({
    ...options,
    method: 'POST',
    agent: false,
    headers: { authorization: 'Bearer word', connection: 'keep-alive' },
  });
  body.pipe(call);
  const response = await new Promise((resolve, reject) => call.on('response', resolve).on('error', reject));
  const answered = { status: response.statusCode, ...(await json(response)).error };
  call.destroy();
  server.close();
  return answered;
}

const READERS = {
  async attach(path) {
    const log = new PinnedLog(path, claude.log.parser);
    await log.update();
    return log.transcript;
  },
  replay: replayLog,
  /** Every text is cut from a line of its own, and must not keep that line alive. */
  openCalls() {
    const long = (index) => `${index} ${'x'.repeat(MIB / 2)}`;
    const records = {
      claude: (id) => ({ type: 'assistant', message: { content: [{ type: 'tool_use', id, input: { command: long(id) } }] } }),
      codex: (id) => ({ type: 'response_item', payload: { type: 'function_call', call_id: id, arguments: `cmd:"${long(id)}` } }),
    };
    return [claude, codex].map(({ name, log }) => {
      let transcript = EMPTY_TRANSCRIPT;
      for (let id = 0; id < 210; id += 1)
        transcript = log
          .parser()(records[name](String(id)))
          .reduce(foldEvent, transcript);
      return transcript.openCalls.length;
    });
  },
  status: (path) => readStatus(path, { birth: '', startedAt: 0 }),
  lineage: readLineage,
  daemonPid,
  async inbox() {
    const runtime = runtimeOf(workspace);
    const inbox = inboxOf(runtime);
    inbox.scan();
    await inbox.close();
    return runtime.records.deliveries();
  },
  frontMatter: () => parseMessage(`---\n${'\n'.repeat(16 * MIB)}to: a\n---\n`),
  stdin: readStdin,
  send: () => store(workspace, { to: 'a', from: 'user' }, 'x'.repeat(8 * MIB)),
  config: () => loadConfig(workspace).problems,
  mesh: () => readMesh(workspace, 'm'),
  root: (folder) => openWorkspace(folder, { HOME: process.env.HOME }).root,
  stateFile() {
    const setAside = [];
    const files = new StateFiles(workspace, (_, aside) => setAside.push(aside));
    const [history, caller] = [files.history('mesh/one'), callingAgent({ ...workspace, env: { CODEX_THREAD_ID: 'thread' } })];
    files.publish(anAgent(), 5);
    return { history, caller, setAside };
  },
  requests() {
    const complaints = [];
    return { read: new RequestFiles(workspace, (text) => complaints.push(text)).read(Date.now() + 10_000), complaints };
  },
  ask: () => new Call({ workspace, isAgent: false }, { op: 'resolve', file: 'a', failed: true, note: 'x'.repeat(8 * MIB) }),
  entry: () => isRetryRequest(Buffer.from(`{"file":"a","issues":[${'[],'.repeat(4 * MIB)}[]]}`)),
  async port() {
    const server = await openPort({ workspace: { env: { TX_API_TOKEN: 'word' } } }, 0);
    return post(server, { host: '127.0.0.1', port: server.address().port, path: '/api/messages' });
  },
  async socket(folder) {
    const socketPath = join(folder, 'socket');
    const server = createServer((incoming, response) => answer({}, incoming, response));
    await new Promise((resolve) => server.listen(socketPath, resolve));
    return post(server, { socketPath, path: '/api/look' });
  },
};

/** On Linux, `maxRSS` starts at the parent's. */
const peakBytes = () =>
  1024 *
  (process.platform === 'linux'
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1])
    : process.resourceUsage().maxRSS);

async function main(reader, argument) {
  const before = peakBytes();
  let outcome;
  try {
    outcome = { result: await READERS[reader](argument) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    outcome = { problem: error.problem, remedy: error.remedy };
  }
  console.log(JSON.stringify({ ...outcome, grownBytes: peakBytes() - before }));
}

void main(...process.argv.slice(2));
