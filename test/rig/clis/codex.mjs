// Codex CLI, pointed at the scripted model through a custom provider.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sleep } from '../stage.mjs';

const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '')}`;

/**
 * The streaming half of the OpenAI Responses API. Beyond the common fields, a step may have:
 *   escalate  a reason: `run` asks to leave the sandbox, which raises an approval dialog
 *   yieldMs   how long `run` may block before Codex leaves it running in the background
 *   script    JavaScript for its `exec` tool, such as a call of `tools.apply_patch`
 *   fail      an error that ends the stream: { code, message }
 *   lineS     seconds between the lines of `say`
 *   headers   response headers, also on success (rate-limit windows arrive this way)
 * A `tool` may have a `namespace`. A compaction request has the prompt "[compaction]".
 */
const protocol = {
  handles: (url) => url.endsWith('/responses'),

  promptOf(body) {
    const turn = turnOf(body);
    if (turn.request_kind === 'compaction') return '[compaction]';
    if (turn.thread_source === 'thread_title') return undefined;
    // A sub-agent's task comes from its parent. Text in <tags> is context that Codex added.
    const isPrompt = (item) => (turn.thread_source === 'subagent' ? item.type === 'agent_message' : item.role === 'user');
    const texts = body.input
      .filter(isPrompt)
      .map((item) => item.content.map((part) => part.text ?? part.encrypted_content).join(''));
    return texts.findLast((text) => !/^<\w+>/.test(text));
  },

  async respond(step, body, response) {
    response.writeHead(200, { 'content-type': 'text/event-stream', ...step.headers });
    const send = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    const id = newId('resp');
    const calls = callsOf(step, body);
    send('response.created', { response: { id } });

    if (step.fail) {
      send('response.failed', { response: { id, error: step.fail } });
      return void response.end();
    }
    if (step.think) {
      const item = { type: 'reasoning', id: newId('rs'), summary: [] };
      send('response.output_item.added', { item });
      for (let left = step.think; left > 0 && !response.destroyed; left -= 1) {
        await sleep(Math.min(left, 1));
        send('response.in_progress', { response: { id } });
      }
      send('response.output_item.done', { item: { ...item, encrypted_content: 'c2NyaXB0ZWQ=' } });
    }
    if (step.say) {
      const text = turnOf(body).thread_source === 'thread_title' ? '{"title":"Scripted task"}' : step.say;
      const item = {
        type: 'message',
        id: newId('msg'),
        role: 'assistant',
        phase: calls.length > 0 ? 'commentary' : 'final_answer',
      };
      send('response.output_item.added', { item: { ...item, content: [] } });
      for (const delta of step.lineS ? text.split(/(?<=\n)/) : [text]) {
        send('response.output_text.delta', { item_id: item.id, delta });
        if (step.lineS) await sleep(step.lineS);
      }
      send('response.output_item.done', { item: { ...item, content: [{ type: 'output_text', text }] } });
    }
    for (const call of calls)
      send('response.output_item.done', { item: { ...call, call_id: newId('call'), status: 'completed' } });

    const input = Math.round(JSON.stringify(body.input).length / 4);
    const usage = {
      input_tokens: input,
      input_tokens_details: { cached_tokens: input >> 1 },
      output_tokens: 40,
      total_tokens: input + 40,
    };
    send('response.completed', { response: { id, usage } });
    response.end();
  },
};

const turnOf = (body) => JSON.parse(body.client_metadata?.['x-codex-turn-metadata'] ?? '{}');

function callsOf({ run = [], tool, script: given, escalate, yieldMs = 30000 }, body) {
  const call = ({ name, namespace, input }) => ({
    type: 'function_call',
    id: newId('fc'),
    name,
    namespace,
    arguments: JSON.stringify(input),
  });
  if (tool) return [call(tool)];
  if (given) return [{ type: 'custom_tool_call', id: newId('ctc'), name: 'exec', input: given }];
  const approval = escalate && { sandbox_permissions: 'require_escalated', justification: escalate };
  const commands = [run].flat().map((cmd) => ({ cmd, yield_time_ms: yieldMs, ...approval }));
  // Older models call the shell tool directly. Current ones can only send a script that calls it.
  if (commands.length === 0 || body.tools?.some(({ name }) => name === 'exec_command')) {
    return commands.map((input) => call({ name: 'exec_command', input }));
  }
  const script = `text(await Promise.all([${commands.map((input) => `tools.exec_command(${JSON.stringify(input)})`).join(', ')}]));`;
  return [{ type: 'custom_tool_call', id: newId('ctc'), name: 'exec', input: script }];
}

const config = (stage) => `model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "${stage.model.url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"

[projects.${JSON.stringify(stage.project)}]
trust_level = "trusted"
`;

/** The suite can be run on an older release, and those before 0.156 have no daemon. */
let hasDaemon = true;

export default {
  name: 'codex',
  protocol,
  // The composer, above a status line that names the folder. Menus use the same "›".
  ready: /^› .*\n(.*\n)?.* · (~|\/)/m,

  prepare(stage) {
    mkdirSync(join(stage.home, '.codex'), { recursive: true });
    writeFileSync(join(stage.home, '.codex', 'config.toml'), config(stage));
    const help = spawnSync('codex', ['--help'], { env: stage.env, encoding: 'utf8' });
    hasDaemon = help.stdout?.includes('--no-daemon') ?? true;
    return { SCRIPTED_API_KEY: 'dummy' };
  },

  /** Without --no-daemon, Codex starts a shared server, which the stage ends when it closes. */
  argv: ({ daemon = false, args = [] } = {}) => ['codex', ...(daemon || !hasDaemon ? [] : ['--no-daemon']), ...args],
};
