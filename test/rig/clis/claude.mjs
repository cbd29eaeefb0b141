// Claude Code, and as much of the Anthropic Messages API as it needs.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sleep } from '../stage.mjs';

const KEY = 'dummy-key-for-the-scripted-model';
const id = (prefix) => `${prefix}_${randomBytes(12).toString('hex')}`;
const textsOf = ({ content }) => (typeof content === 'string' ? [content] : content.flatMap((block) => block.text ?? []));

const protocol = {
  handles: (url) => url.startsWith('/v1/messages'),

  promptOf(body, url) {
    if (url.includes('count_tokens') || !body.tools?.length) return undefined;
    const said = body.messages.filter(({ role }) => role === 'user').flatMap(textsOf);
    // Reminders are not prompts, except the one that says a background task has ended.
    return said.findLast((text) => !text.startsWith('<system-reminder>') || text.includes('<task-notification>'));
  },

  async respond(step, body, response, url) {
    const json = (value) => void response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (url.includes('count_tokens')) return json({ input_tokens: 1000 });

    const calls = [step.run ?? []]
      .flat()
      .map((command) => ({ name: 'Bash', input: { command } }))
      .concat(step.tool ?? []);
    const blocks = calls.map((call) => ({ type: 'tool_use', id: id('toolu'), ...call }));
    // The request for a session title wants JSON, and its answer ends up in the pane's title.
    const text = body.output_config?.format?.schema?.properties?.title ? '{"title":"Scripted task"}' : step.say;
    if (text) blocks.unshift({ type: 'text', text });
    const stop_reason = calls.length > 0 ? 'tool_use' : 'end_turn';
    const usage = {
      input_tokens: 12,
      cache_creation_input_tokens: 300,
      cache_read_input_tokens: 1000 * body.messages.length,
      output_tokens: 1,
    };
    const message = {
      id: id('msg'),
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [],
      stop_reason: null,
      stop_sequence: null,
      usage,
    };
    if (!body.stream) return json({ ...message, content: blocks, stop_reason });

    response.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': id('req'), ...step.headers });
    const send = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    let index = 0;
    const open = (content_block) => send('content_block_start', { index, content_block });
    const grow = (delta) => send('content_block_delta', { index, delta });
    const close = () => send('content_block_stop', { index: index++ });

    send('message_start', { message });
    if (step.think) {
      open({ type: 'thinking', thinking: '', signature: '' });
      for (let left = step.think; left > 0 && !response.destroyed; left -= 0.5) {
        grow({ type: 'thinking_delta', thinking: 'Hm. ' });
        await sleep(Math.min(left, 0.5));
      }
      grow({ type: 'signature_delta', signature: 'c2NyaXB0ZWQ=' });
      close();
    }
    for (const block of blocks) {
      open(block.type === 'text' ? { ...block, text: '' } : { ...block, input: {} });
      // An extra of this protocol: seconds that each block takes to stream, as with a real model.
      if (step.pace) await sleep(step.pace);
      grow(
        block.type === 'text'
          ? { type: 'text_delta', text: block.text }
          : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
      );
      close();
    }
    send('message_delta', { delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 40 } });
    send('message_stop');
    response.end();
  },
};

export default {
  name: 'claude',
  protocol,
  // The composer: a prompt sign right under a rule. Dialogs use the same sign, but indented.
  ready: /─\n❯/,

  prepare(stage) {
    const state = {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
      projects: { [stage.project]: { hasTrustDialogAccepted: true } },
    };
    // Commands that only read or sleep run unasked; `touch` is an easy way to get a permission dialog.
    const settings = { theme: 'dark', permissions: { defaultMode: 'default', allow: ['Bash(echo:*)', 'Bash(sleep:*)'] } };
    const scratch = join(stage.root, 'tmp');
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
    mkdirSync(join(stage.home, '.claude'), { recursive: true });
    writeFileSync(join(stage.home, '.claude.json'), JSON.stringify(state));
    writeFileSync(join(stage.home, '.claude', 'settings.json'), JSON.stringify(settings));
    return {
      ANTHROPIC_BASE_URL: stage.model.url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_ERROR_REPORTING: '1',
      DISABLE_TELEMETRY: '1',
      // Its sockets and task output would otherwise land in the machine's shared temp folder.
      CLAUDE_CODE_TMPDIR: scratch,
      XDG_RUNTIME_DIR: scratch,
    };
  },

  /**
   * args          more arguments for the CLI
   * env           more environment, as NAME=value
   * subscription  present the dummy key as a subscriber's token, which is what usage limits apply to
   * shell         run as the child of a shell that outlives it, instead of as the pane's own process
   */
  argv({ args = [], env = [], subscription = false, shell = false } = {}) {
    return [
      ...(shell ? ['bash', '-c', '"$@"; PS1="$ " exec bash --norc', 'bash'] : []),
      ...(subscription ? ['env', '-u', 'ANTHROPIC_API_KEY', `CLAUDE_CODE_OAUTH_TOKEN=${KEY}`] : []),
      ...(env.length > 0 ? ['env', ...env] : []),
      'claude',
      ...args,
    ];
  },
};
