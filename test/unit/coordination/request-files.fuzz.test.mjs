import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { RequestFiles } from '../../../src/coordination/request-files.ts';
import { coordFolder } from '../../../src/storage/coord-files.ts';
import { scratchEach } from '../../support/fixtures.mjs';
import { damagedBytes, damagedJson, runs } from '../../support/fuzzing.mjs';
import { isLine, oneOf } from '../../support/fuzz-helpers.mjs';

describe('fuzzed requests of tx coord', () => {
  scratchEach();

  it('are each either well-typed, or set aside with one complaint, and hold up no other', function () {
    const asks = [
      { op: 'wait', coordinator: 'c', timeoutMs: 5 },
      { op: 'got', ack: 'é' },
      { op: 'retry', coordinator: 'c', file: 'a.ts', issues: ['Größe'], original: 'mesh/one', errorType: 'lint' },
      { op: 'resolve', file: 'a.ts', failed: false, note: 'Done' },
      { op: 'spawn', file: 'a.ts' },
      { op: 'signal', coordinator: 'c' },
      { op: 'status' },
    ].map((ask) => ({ v: 1, at: 1, agent: 'mesh/one', ...ask }));
    const ops = asks.map(({ op }) => op);
    const typeOf = (value) =>
      Array.isArray(value) ? [...new Set(['string', ...value.map(typeOf)])].join() + '[]' : typeof value;
    const example = Object.assign({}, ...asks);
    const folder = coordFolder(this.workspace, 'requests');
    this.write(join(folder, 'good.json'), asks[0]);
    const holds = (bytes) => {
      const path = this.write(join(folder, 'fuzzed.json'), bytes);
      const complaints = [];
      const received = new RequestFiles(this.workspace, (text) => complaints.push(text)).read(Date.now() + 10_000);
      const requestOf = (name) => received.find(({ id }) => id === name)?.request;
      const request = requestOf('fuzzed');
      assert.deepEqual([requestOf('good'), complaints.length, existsSync(path)], [asks[0], request ? 0 : 1, Boolean(request)]);
      if (!request) return assert.ok(isLine(complaints[0], 1000));
      assert.ok(ops.includes(request.op) && request.v === 1 && Number.isFinite(request.at));
      for (const [key, value] of Object.entries(request)) assert.equal(typeOf(value), typeOf(example[key]), key);
      assert.ok(!request.file?.includes('\n'));
    };
    fc.assert(fc.property(damagedBytes(damagedJson(oneOf(asks), ops)), holds), runs(200));
  });
});
