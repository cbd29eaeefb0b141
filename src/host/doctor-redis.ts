import { Redis } from '../coordination/redis.ts';
import { messageOf } from '../core/errors.ts';
import type { Config } from '../storage/config.ts';
import { type Check, isOlder } from './doctor-check.ts';

export async function checkRedis({ redis: settings }: Config): Promise<Check> {
  const name = 'Redis';
  if (!settings) return { name, result: 'ok', text: 'not configured, so coordinators use files' };
  const redis = new Redis(settings.url);
  try {
    // A script, as that is how the store does everything.
    const info = await redis.send<string>(['EVAL', "return redis.call('INFO', 'server')", '0']);
    const version = /redis_version:(\S+)/.exec(info)?.[1] ?? '';
    if (isOlder(version, '6.2')) return { name, result: 'fail', text: `${version} is older than 6.2.`, fix: 'Update it.' };
    return { name, result: 'ok', text: `${version}, as ${settings.host} in the project ${settings.project}` };
  } catch (error) {
    const [text = '', fix] = messageOf(error).split(/(?<=\.) (.*)/s);
    return { name, result: 'fail', text, fix };
  } finally {
    redis.close();
  }
}
