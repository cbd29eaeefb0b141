import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { setImmediate as tick } from 'node:timers/promises';
import { EventLog } from '../../../src/api/event-log.ts';

describe('a reader of events that does not read', () => {
  it('is sent nothing more, and then told to resync and given what is still kept', async () => {
    const log = new EventLog();
    let [text, reading, resume] = ['', false, undefined];
    const write = (chunk, _encoding, done) => ((text += chunk), reading ? done() : (resume = done));
    const response = Object.assign(new Writable({ write }), { writeHead: () => response });
    log.stream(response, undefined);
    for (let timestamp = 1; timestamp <= 50_000; timestamp += 1) log.add({ type: 'agent:error', timestamp });
    assert.ok(response.writableLength < response.writableHighWaterMark + 200);
    reading = true;
    resume();
    while (!text.includes('"timestamp":50000')) await tick();
    response.destroy();
    assert.equal(text.split('event: resync')[1].match(/"timestamp":\d+/g).length, 2000);
  });
});
