import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { FileStore } from '../../src/coordination/file-store.ts';
import { Redis } from '../../src/system/redis.ts';
import { RedisStore } from '../../src/coordination/redis-store.ts';
import { EMPTY_BOARD, boardsAfter } from '../../src/core/coordination/board.ts';
import { scratchEach } from '../support/fixtures.mjs';
import { RedisServer } from '../support/redis.mjs';
import { until } from '../support/until.mjs';

const entry = (file) => JSON.stringify({ file });
const numbered = (changes, from = 1) => changes.map((change, index) => ({ ...change, number: from + index, at: 0 }));
const push = (id, file) => ({ kind: 'push', id, entry: entry(file) });
const plain = (value) => JSON.parse(JSON.stringify(value));

const STORES = {
  files: {
    open: ({ folder }) => new FileStore(folder),
    forget: ({ store }) => rmSync(store.path),
    smuggle({ store }, text) {
      const content = JSON.parse(readFileSync(store.path, 'utf8'));
      content.boards[0].board.queue.unshift(text);
      writeFileSync(store.path, JSON.stringify(content));
    },
    aside: ({ store }) => readFileSync(`${store.path}.malformed`, 'utf8'),
  },
  Redis: {
    hooks: () => RedisServer.each(),
    open: (context) => new RedisStore((context.link ??= new Redis(context.redis.url)), ''),
    forget: ({ redis }) => redis.cli('FLUSHALL'),
    smuggle: ({ redis }, text) => redis.cli('RPUSH', 'coordination:retry:a', text),
    aside: ({ redis }) => redis.cli('LRANGE', 'coordination:malformed:a', '0', '-1'),
  },
};

for (const [name, kind] of Object.entries(STORES)) {
  describe(`the store on ${name}`, () => {
    scratchEach();
    kind.hooks?.();
    beforeEach(function () {
      this.store = kind.open(this);
      this.board = async (id) => plain((await this.store.read('w', [id])).boards.get(id));
    });
    afterEach(function () {
      this.link?.close();
      this.link = undefined;
    });

    it('keeps order through leases and releases, and has it all when it is opened again', async function () {
      const taking = ['lease', 'release', 'lease'].map((what) => ({ kind: what, id: 'a', entry: entry('one') }));
      await this.store.write('w', 0, numbered([push('a', 'one'), push('a', 'two'), push('a', 'três 🐿️'), ...taking]));
      this.store = kind.open(this);
      assert.deepEqual(await this.board('a'), {
        queue: [entry('two'), entry('três 🐿️')],
        leased: [entry('one')],
        signalled: false,
      });
    });

    it('applies a change once, however often it is sent', async function () {
      const changes = numbered([push('a', 'one'), { kind: 'settle', id: 'a', entry: entry('one') }]);
      for (const batch of [changes, changes.slice(0, 1)]) assert.equal(await this.store.write('w', 0, batch), true);
      assert.deepEqual([(await this.board('a')).queue, (await this.store.read('w', [])).applied], [[], 2]);
      await this.store.write('other', 0, changes.slice(0, 1));
      assert.deepEqual((await this.board('a')).queue, [entry('one')]);
    });

    it('shows that it has lost data, and takes no write that does not know', async function () {
      await this.store.write('w', 0, numbered([push('a', 'one')]));
      await kind.forget(this);
      assert.equal(await this.store.write('w', 1, numbered([push('a', 'two')], 2)), false);
      assert.deepEqual([(await this.store.read('w', [])).applied, await this.board('a')], [0, EMPTY_BOARD]);
    });

    it('sets malformed entries aside, once, and gives those behind them', async function () {
      await this.store.write('w', 0, numbered([push('a', 'one')]));
      for (const text of ['not json', '[]', '{"issues":["no file"]}', entry('x'.repeat(20_000))]) await kind.smuggle(this, text);
      const { boards, repairs } = await this.store.read('w', ['a']);
      assert.deepEqual(boards.get('a').queue, [entry('one')]);
      assert.match(repairs.join(), /^The queue of a had 4 malformed requests, now in /);
      assert.match(await kind.aside(this), /not json/);
      assert.deepEqual((await this.store.read('w', ['a'])).repairs, []);
    });

    it('has a heartbeat until it expires', async function () {
      await this.store.writeHeartbeat('a', 'here', 60_000);
      assert.deepEqual([await this.store.discover(), (await this.store.read('w', ['a'])).heartbeats.get('a')], [['a'], 'here']);
      await this.store.writeHeartbeat('a', 'going', 20);
      await until(async () => (await this.store.read('w', ['a'])).heartbeats.size === 0, 'the heartbeat to expire');
    });

    it("agrees with the ledger's copy after any run of changes", async function () {
      let run = 0;
      const side = fc.constantFrom('a', 'b');
      const change = fc.oneof(
        {
          weight: 5,
          arbitrary: fc.record({
            kind: fc.constantFrom('push', 'push', 'lease', 'release', 'settle'),
            id: side,
            entry: fc.constantFrom(...'xyz').map(entry),
          }),
        },
        fc.record({ kind: fc.constantFrom('signal', 'clear', 'ack', 'move'), id: side, ack: fc.constant('ok') }),
      );
      const agrees = async (drawn) => {
        const [a, b] = [`a${(run += 1)}`, `b${run}`];
        const changes = drawn.map((each) => ({
          ...each,
          id: each.id + run,
          ...(each.kind === 'move' && { to: each.id === 'a' ? b : a }),
        }));
        await this.store.write(a, 0, numbered(changes));
        const expected = boardsAfter(new Map([a, b].map((id) => [id, EMPTY_BOARD])), changes);
        assert.deepEqual(plain([...(await this.store.read(a, [a, b])).boards]), plain([...expected]));
      };
      await fc.assert(fc.asyncProperty(fc.array(change, { maxLength: 30, size: 'max' }), agrees), { seed: 5, numRuns: 150 });
    });
  });
}
