// As much of OpenAI's chat completions API as Copilot CLI and OpenCode need. Both call their shell tool `bash`.
import { randomBytes } from 'node:crypto';
import { sleep } from '../stage.mjs';

const id = (prefix) => `${prefix}_${randomBytes(12).toString('hex')}`;
const textOf = ({ content }) => (typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n'));

export const chatCompletions = {
  handles: (url) => url.startsWith('/v1/chat/completions'),

  promptOf(body) {
    if (!body.tools?.length) return undefined;
    const said = body.messages.filter(({ role }) => role === 'user').map(textOf);
    return said.findLast((text) => !/^\s*<system[-_]reminder>[^]*<\/system[-_]reminder>\s*$/.test(text));
  },

  async respond(step, body, response) {
    const calls = [step.run ?? []]
      .flat()
      .map((command) => ({ name: 'bash', input: { command, description: 'A scripted command' } }))
      .concat(step.tool ?? [])
      .map(({ name, input }, index) => ({
        index,
        id: id('call'),
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
      }));
    const finish_reason = calls.length > 0 ? 'tool_calls' : 'stop';
    const usage = {
      prompt_tokens: 1000,
      completion_tokens: 40,
      total_tokens: 1040,
      prompt_tokens_details: { cached_tokens: 300 },
    };
    const head = { id: id('chatcmpl'), created: Math.floor(Date.now() / 1000), model: body.model };
    if (!body.stream) {
      const message = { role: 'assistant', content: step.say ?? null, tool_calls: calls };
      const whole = { ...head, object: 'chat.completion', choices: [{ index: 0, message, finish_reason }], usage };
      return void response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(whole));
    }

    response.writeHead(200, { 'content-type': 'text/event-stream', ...step.headers });
    const send = (fields) =>
      response.write(`data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...fields })}\n\n`);
    const grow = (delta, reason = null) => send({ choices: [{ index: 0, delta, finish_reason: reason }] });
    grow({ role: 'assistant' });
    for (let left = step.think ?? 0; left > 0 && !response.destroyed; left -= 0.5) {
      grow({ reasoning_content: 'Hm. ' });
      await sleep(Math.min(left, 0.5));
    }
    if (step.say) grow({ content: step.say });
    if (calls.length > 0) grow({ tool_calls: calls });
    grow({}, finish_reason);
    send({ choices: [], usage });
    response.end('data: [DONE]\n\n');
  },
};
