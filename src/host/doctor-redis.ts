// Checks, for `tx doctor`, that the configured Redis allows every command that coordinators need.
import { messageOf } from '../core/errors.ts';
import type { Config } from '../storage/config.ts';
import { Redis } from '../system/redis.ts';
import { type Check, isOlder } from './doctor-check.ts';

const OLDEST = '6.2';

// The commands are tried in a script, as that is how the store runs them. It is atomic, so no other client sees the scratch keys.
// DEL is tried first, and nothing is written without it. INFO only adds the version, and an ACL may refuse it.
const TRY_COMMANDS = `
local info = redis.pcall('INFO', 'server')
local failures = {}
local function works(...)
  local reply = redis.pcall(...)
  local failed = type(reply) == 'table' and reply.err and not string.find(reply.err, 'no such key')
  if failed then table.insert(failures, {(...), reply.err}) end
  return not failed
end
local key = ARGV[1]
if works('DEL', key, ARGV[2]) then
  for _, command in ipairs({
    {'TIME'}, {'SCAN', '0', 'COUNT', '1'}, {'TYPE', key}, {'RENAME', key, key}, {'PEXPIRE', key, '1'},
    {'GETRANGE', key, '0', '1'}, {'MGET', key}, {'SETEX', key, '1', 'x'}, {'PSETEX', key, '1', 'x'},
    {'HGET', key, 'x'}, {'HGETALL', key}, {'HSET', key, 'x', 'x'}, {'HDEL', key, 'x'},
    {'LRANGE', key, '0', '1'}, {'LPOS', key, 'x'}, {'LPUSH', key, 'x'}, {'RPUSH', key, 'x'}, {'LREM', key, '1', 'x'},
    {'LMOVE', key, key, 'LEFT', 'LEFT'}, {'XADD', key, '*', 'x', 'x'}, {'XRANGE', key, '-', '+'}, {'XDEL', key, '1-1'},
  }) do
    works(unpack(command))
    redis.call('DEL', key)
  end
end
return {type(info) == 'string' and info or '', failures}`;

type Tried = [info: string, failures: [command: string, error: string][]];

export async function checkRedis({ url, prefix, project, host }: NonNullable<Config['redis']>): Promise<Check> {
  const name = 'Redis';
  const redis = new Redis(url);
  try {
    const scratchKeys = [`${prefix}coordination:doctor`, `${prefix}tx:${project}:doctor`];
    const [info, failures] = await redis.send<Tried>(['EVAL', TRY_COMMANDS, '0', ...scratchKeys]);
    const version = /redis_version:(\S+)/.exec(info)?.[1];
    if (version !== undefined && isOlder(version, OLDEST))
      return { name, result: 'fail', text: `${version} is older than ${OLDEST}.`, fix: 'Update it.' };
    if (failures.length === 0)
      return { name, result: 'ok', text: `${version ?? 'connected'}, as ${host} in the project ${project}` };
    return {
      name,
      result: 'fail',
      text: `It refuses ${failures.map(([command]) => command).join(', ')}: ${failures[0]?.[1]}`,
      fix: `Use a writable Redis ${OLDEST} or later, whose ACL allows that on the keys ${prefix}coordination:* and ${prefix}tx:*.`,
    };
  } catch (error) {
    const [text = '', fix] = messageOf(error).split(/(?<=\.) (.*)/s);
    return { name, result: 'fail', text, fix };
  } finally {
    redis.close();
  }
}
