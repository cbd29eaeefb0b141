// Gemini CLI, and as much of the Gemini API as it needs.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sleep } from '../stage.mjs';

const protocol = {
  handles: (url) => /^\/v1\w*\/models\//.test(url),

  promptOf(body, url) {
    if (!url.includes(':streamGenerateContent') || !body.tools?.length) return undefined;
    const said = body.contents
      .filter(({ role }) => role === 'user')
      .flatMap(({ parts }) => parts.flatMap(({ text }) => text ?? []));
    return said.at(-1);
  },

  async respond(step, body, response, url) {
    const json = (value) => void response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (url.includes(':countTokens')) return json({ totalTokens: 1000 });
    const calls = [step.run ?? []]
      .flat()
      .map((command) => ({ name: 'run_shell_command', input: { command } }))
      .concat(step.tool ?? [])
      .map(({ name, input }) => ({ functionCall: { name, args: input } }));
    const candidates = (parts, finishReason) => ({ candidates: [{ index: 0, content: { role: 'model', parts }, finishReason }] });
    const usageMetadata = {
      promptTokenCount: 1000,
      cachedContentTokenCount: 300,
      candidatesTokenCount: 40,
      totalTokenCount: 1040,
    };
    const last = { ...candidates([...(step.say ? [{ text: step.say }] : []), ...calls], 'STOP'), usageMetadata };
    if (!url.includes(':streamGenerateContent')) return json(last);

    response.writeHead(200, { 'content-type': 'text/event-stream', ...step.headers });
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    for (let left = step.think ?? 0; left > 0 && !response.destroyed; left -= 0.5) {
      send(candidates([{ thought: true, text: `**Thinking** for ${left} s more.` }]));
      await sleep(Math.min(left, 0.5));
    }
    send(last);
    response.end();
  },
};

export default {
  name: 'gemini',
  protocol,
  ready: /Type your message/,

  prepare(stage) {
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      model: { name: 'gemini-2.5-flash' },
    };
    const policy =
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = ["echo", "sleep"]\ndecision = "allow"\npriority = 100\n';
    mkdirSync(join(stage.home, '.gemini/policies'), { recursive: true });
    writeFileSync(join(stage.home, '.gemini/policies/own.toml'), policy);
    writeFileSync(join(stage.home, '.gemini/settings.json'), JSON.stringify(settings));
    writeFileSync(join(stage.home, '.gemini/trustedFolders.json'), JSON.stringify({ [stage.project]: 'TRUST_FOLDER' }));
    return { GEMINI_API_KEY: 'dummy-key-for-the-scripted-model', GOOGLE_GEMINI_BASE_URL: stage.model.url };
  },

  argv: ({ args = [] } = {}) => ['gemini', ...args],
};
