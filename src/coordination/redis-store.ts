// The store in Redis, under the keys that claude-flow-novice's `redis-cli` loops use. Each call is one script, and so atomic.
import type { Board, Numbered } from '../core/coordination/board.ts';
import { isCoordinatorId } from '../core/coordination/coordinator.ts';
import { QUEUE_LIMIT } from '../core/coordination/retries.ts';
import type { Redis } from '../system/redis.ts';
import { LIFETIMES, malformed, readEntry, type Reading, type Store } from './store.ts';

// A key of the wrong type would fail every command on it, so it is moved out of the way first.
const PRELUDE = `
local base, writer = ARGV[1], ARGV[2]
local strays = {}
local function list(name, id)
  local key = base .. name .. ':' .. id
  local kind = redis.call('TYPE', key).ok
  if kind ~= 'list' and kind ~= 'none' then
    local aside = base .. 'malformed:' .. id .. ':' .. name .. ':' .. redis.call('TIME')[1]
    redis.call('RENAME', key, aside)
    table.insert(strays, {id, aside})
  end
  return key
end
local function text(key)
  return redis.call('TYPE', key).ok == 'string' and redis.call('GETRANGE', key, 0, 1999)
end
local function done(name, id) return base .. name .. ':' .. id .. ':complete' end
local applied = tonumber(redis.call('HGET', base .. 'writers', writer) or 0)
`;

const READ = `${PRELUDE}
local boards = {}
for i = 3, #ARGV do
  local id = ARGV[i]
  table.insert(boards, {
    redis.call('LRANGE', list('retry', id), -${QUEUE_LIMIT}, -1),
    redis.call('LRANGE', list('leased', id), 0, ${QUEUE_LIMIT}),
    text(done('signal', id)), text(done('ack', id)), text(base .. 'heartbeat:' .. id),
  })
end
return {applied, boards, strays}`;

// New entries go on the left, and the oldest is on the right, where RPOP takes it.
const WRITE = `${PRELUDE}
if applied < tonumber(ARGV[3]) then return 0 end
for i = 4, #ARGV, 6 do
  local number, at, kind, id, a, b = tonumber(ARGV[i]), tonumber(ARGV[i + 1]), ARGV[i + 2], ARGV[i + 3], ARGV[i + 4], ARGV[i + 5]
  if number > applied then
    local queue, leased = list('retry', id), list('leased', id)
    if kind == 'push' then
      if not redis.call('LPOS', queue, a) and not redis.call('LPOS', leased, a) then
        local count = redis.call('LPUSH', queue, a)
        redis.pcall('PUBLISH', queue, cjson.encode({action = 'retry-needed', count = count, timestamp = at}))
      end
    elseif kind == 'lease' then
      if redis.call('LREM', queue, -1, a) > 0 then redis.call('RPUSH', leased, a) end
    elseif kind == 'release' then
      if redis.call('LREM', leased, 1, a) > 0 then redis.call('RPUSH', queue, a) end
    elseif kind == 'settle' then
      if redis.call('LREM', leased, 1, a) == 0 then redis.call('LREM', queue, -1, a) end
      if b ~= '' then redis.call('SETEX', done('retry', id .. ':' .. b), ${LIFETIMES.fixed}, 'true') end
    elseif kind == 'move' and a ~= id then
      local heir = list('retry', a)
      while redis.call('LMOVE', leased, heir, 'LEFT', 'LEFT') do end
      while redis.call('LMOVE', queue, heir, 'RIGHT', 'LEFT') do end
    elseif kind == 'signal' then
      if text(done('signal', id)) ~= 'true' then redis.call('DEL', done('ack', id)) end
      redis.call('SETEX', done('signal', id), ${LIFETIMES.signal}, 'true')
      redis.pcall('PUBLISH', base .. 'completion:' .. id, cjson.encode({action = 'complete', coordinator = id, allReviewsPassed = true, timestamp = at}))
    elseif kind == 'ack' then
      redis.call('SETEX', done('ack', id), ${LIFETIMES.ack}, a)
    elseif kind == 'clear' then
      redis.call('DEL', done('signal', id), done('ack', id))
    elseif kind == 'note' then
      redis.call('SETEX', base .. 'retries:' .. a, ${LIFETIMES.history}, b)
    end
    redis.call('HSET', base .. 'writers', writer, ARGV[i])
  end
end
return 1`;

const SET_ASIDE = `${PRELUDE}
local aside = list('malformed', ARGV[3])
for i = 4, #ARGV do
  if redis.call('LREM', list('retry', ARGV[3]), -1, ARGV[i]) + redis.call('LREM', list('leased', ARGV[3]), 1, ARGV[i]) > 0 then
    redis.call('LPUSH', aside, ARGV[i])
  end
end`;

type RawBoard = [queue: Buffer[], leased: Buffer[], signal: Buffer | null, ack: Buffer | null, heartbeat: Buffer | null];

function operandsOf(change: Numbered): [string, string] {
  if (change.kind === 'note') return [change.file, change.history];
  if (change.kind === 'settle') return [change.entry, change.file ?? ''];
  return ['entry' in change ? change.entry : 'to' in change ? change.to : 'ack' in change ? change.ack : '', ''];
}

export class RedisStore implements Store {
  readonly kind = 'redis';
  readonly #base: string;
  #cursor = '0';

  constructor(
    private readonly redis: Redis,
    prefix: string,
  ) {
    this.#base = `${prefix}coordination:`;
  }

  async read(writer: string, ids: readonly string[]): Promise<Reading> {
    const [applied, found, strays] = await this.#run<[number, RawBoard[], [Buffer, Buffer][]]>(READ, writer, ...ids);
    const complaints = strays.map(
      ([id, aside]) => `The queue of ${id.toString()} was not a list, and is now ${aside.toString()}. Add to it with LPUSH.`,
    );
    const [boards, heartbeats] = [new Map<string, Board>(), new Map<string, string>()];
    for (const [index, [queue, leased, signal, ack, heartbeat]] of found.entries()) {
      const id = ids[index] ?? '';
      const bad: Buffer[] = [];
      const sound = (entries: Buffer[]): string[] => entries.flatMap((bytes) => readEntry(bytes) ?? (bad.push(bytes), []));
      boards.set(id, {
        queue: sound(queue).reverse(),
        leased: sound(leased),
        signalled: signal?.toString() === 'true',
        ack: ack?.toString(),
      });
      if (heartbeat) heartbeats.set(id, heartbeat.toString());
      if (bad.length === 0) continue;
      await this.#run(SET_ASIDE, writer, id, ...bad);
      complaints.push(malformed(bad.length, id, `the Redis list ${this.#base}malformed:${id}`));
    }
    return { applied, boards, heartbeats, complaints };
  }

  async write(writer: string, applied: number, changes: readonly Numbered[]): Promise<boolean> {
    const words = changes.flatMap((change) => [
      `${change.number}`,
      `${change.at}`,
      change.kind,
      'id' in change ? change.id : '',
      ...operandsOf(change),
    ]);
    return (await this.#run<number>(WRITE, writer, `${applied}`, ...words)) === 1;
  }

  async beat(id: string, heartbeat: string | undefined, lifetimeMs: number): Promise<void> {
    const key = `${this.#base}heartbeat:${id}`;
    await this.redis.send(heartbeat === undefined ? ['DEL', key] : ['PSETEX', key, `${lifetimeMs}`, heartbeat]);
  }

  /** One step of a scan, so that a large shared Redis is never held up. */
  async discover(): Promise<string[]> {
    const stem = `${this.#base}heartbeat:`;
    const [cursor, keys] = await this.redis.send<[string, string[]]>([
      'SCAN',
      this.#cursor,
      'MATCH',
      `${stem}*`,
      'COUNT',
      '1000',
    ]);
    this.#cursor = cursor;
    return keys.map((key) => key.slice(stem.length)).filter(isCoordinatorId);
  }

  #run<T>(script: string, ...words: (string | Buffer)[]): Promise<T> {
    return this.redis.send<T>(['EVAL', script, '0', this.#base, ...words], { raw: true });
  }
}
