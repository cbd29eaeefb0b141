// Keeps the store in Redis, under the keys that claude-flow-novice's `redis-cli` loops use.
// Each read and each write is one script, and so is atomic.
import type { Board, Numbered } from '../core/coordination/board.ts';
import { isCoordinatorId } from '../core/coordination/coordinator.ts';
import { QUEUE_LIMIT } from '../core/coordination/retries.ts';
import type { Redis } from '../system/redis.ts';
import { LIFETIME_SECONDS, malformedQueueText, isRetryRequest, type StoreContents, type Store } from './store.ts';

// A key of the wrong type would fail every command on it, so it is moved out of the way first.
const SCRIPT_PRELUDE = `
local base = ARGV[1]
local writer = ARGV[2]
local renamed = {}
local function list(name, id)
  local key = base .. name .. ':' .. id
  local kind = redis.call('TYPE', key).ok
  if kind ~= 'list' and kind ~= 'none' then
    local aside = base .. 'malformed:' .. id .. ':' .. name .. ':' .. redis.call('TIME')[1]
    redis.call('RENAME', key, aside)
    table.insert(renamed, {id, aside})
  end
  return key
end
local function text(key)
  return redis.call('TYPE', key).ok == 'string' and redis.call('GETRANGE', key, 0, 1999)
end
local function done(name, id) return base .. name .. ':' .. id .. ':complete' end
local applied = tonumber(redis.call('HGET', base .. 'writers', writer) or 0)
`;

const READ_SCRIPT = `${SCRIPT_PRELUDE}
local boards = {}
for i = 3, #ARGV do
  local id = ARGV[i]
  table.insert(boards, {
    redis.call('LRANGE', list('retry', id), -${QUEUE_LIMIT}, -1),
    redis.call('LRANGE', list('leased', id), 0, ${QUEUE_LIMIT}),
    text(done('signal', id)), text(done('ack', id)), text(base .. 'heartbeat:' .. id),
  })
end
return {applied, boards, renamed}`;

// New entries go on the left, and the oldest is on the right, where RPOP takes it.
// Each change takes six arguments, of which `a` and `b` are what `operandsOf` returns.
const WRITE_SCRIPT = `${SCRIPT_PRELUDE}
if applied < tonumber(ARGV[3]) then return 0 end
for i = 4, #ARGV, 6 do
  local number = tonumber(ARGV[i])
  local at = tonumber(ARGV[i + 1])
  local kind, id, a, b = unpack(ARGV, i + 2, i + 5)
  if number > applied then
    local queue = list('retry', id)
    local leased = list('leased', id)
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
      if b ~= '' then redis.call('SETEX', done('retry', id .. ':' .. b), ${LIFETIME_SECONDS.fixed}, 'true') end
    elseif kind == 'move' and a ~= id then
      local target = list('retry', a)
      while redis.call('LMOVE', leased, target, 'LEFT', 'LEFT') do end
      while redis.call('LMOVE', queue, target, 'RIGHT', 'LEFT') do end
    elseif kind == 'signal' then
      if text(done('signal', id)) ~= 'true' then redis.call('DEL', done('ack', id)) end
      redis.call('SETEX', done('signal', id), ${LIFETIME_SECONDS.signal}, 'true')
      redis.pcall('PUBLISH', base .. 'completion:' .. id, cjson.encode({action = 'complete', coordinator = id, allReviewsPassed = true, timestamp = at}))
    elseif kind == 'ack' then
      redis.call('SETEX', done('ack', id), ${LIFETIME_SECONDS.ack}, a)
    elseif kind == 'clear' then
      redis.call('DEL', done('signal', id), done('ack', id))
    elseif kind == 'note' then
      redis.call('SETEX', base .. 'retries:' .. a, ${LIFETIME_SECONDS.history}, b)
    end
    redis.call('HSET', base .. 'writers', writer, ARGV[i])
  end
end
return 1`;

const SET_ASIDE_SCRIPT = `${SCRIPT_PRELUDE}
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
  if ('entry' in change) return [change.entry, ''];
  if ('to' in change) return [change.to, ''];
  if ('ack' in change) return [change.ack, ''];
  return ['', ''];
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

  async read(writer: string, ids: readonly string[]): Promise<StoreContents> {
    const [applied, found, renamed] = await this.#runScript<[number, RawBoard[], [Buffer, Buffer][]]>(
      READ_SCRIPT,
      writer,
      ...ids,
    );
    const repairs = renamed.map(
      ([id, aside]) => `The queue of ${id.toString()} was not a list, and is now ${aside.toString()}. Add to it with LPUSH.`,
    );
    const boards = new Map<string, Board>();
    const heartbeats = new Map<string, string>();
    for (const [index, [rawQueue, rawLeased, signal, ack, heartbeat]] of found.entries()) {
      const id = ids[index] ?? '';
      const invalid = [...rawQueue, ...rawLeased].filter((entry) => !isRetryRequest(entry));
      const validOf = (entries: Buffer[]): string[] => entries.filter((entry) => !invalid.includes(entry)).map(String);
      boards.set(id, {
        queue: validOf(rawQueue).reverse(),
        leased: validOf(rawLeased),
        signalled: signal?.toString() === 'true',
        ack: ack?.toString(),
      });
      if (heartbeat) heartbeats.set(id, heartbeat.toString());
      if (invalid.length === 0) continue;
      await this.#runScript(SET_ASIDE_SCRIPT, writer, id, ...invalid);
      repairs.push(malformedQueueText(invalid.length, id, `the Redis list ${this.#base}malformed:${id}`));
    }
    return { applied, boards, heartbeats, repairs };
  }

  async write(writer: string, applied: number, changes: readonly Numbered[]): Promise<boolean> {
    const args = changes.flatMap((change) => [
      `${change.number}`,
      `${change.at}`,
      change.kind,
      'id' in change ? change.id : '',
      ...operandsOf(change),
    ]);
    return (await this.#runScript<number>(WRITE_SCRIPT, writer, `${applied}`, ...args)) === 1;
  }

  async writeHeartbeat(id: string, heartbeat: string | undefined, lifetimeMs: number): Promise<void> {
    const key = `${this.#base}heartbeat:${id}`;
    await this.redis.send(heartbeat === undefined ? ['DEL', key] : ['PSETEX', key, `${lifetimeMs}`, heartbeat]);
  }

  /** Each call takes only one step of a scan, so that a large shared Redis is never held up. */
  async discover(): Promise<string[]> {
    const keyPrefix = `${this.#base}heartbeat:`;
    const [cursor, keys] = await this.redis.send<[string, string[]]>([
      'SCAN',
      this.#cursor,
      'MATCH',
      `${keyPrefix}*`,
      'COUNT',
      '1000',
    ]);
    this.#cursor = cursor;
    return keys.map((key) => key.slice(keyPrefix.length)).filter(isCoordinatorId);
  }

  #runScript<T>(script: string, ...args: (string | Buffer)[]): Promise<T> {
    return this.redis.send<T>(['EVAL', script, '0', this.#base, ...args], { raw: true });
  }
}
