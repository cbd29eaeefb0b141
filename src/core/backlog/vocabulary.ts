// The English words by which a heading, a status or a title says what it is. Where none fits, the reader asks.
import { wordsOf } from './item.ts';

const anyOf = (list: string): string => `(?:${list.trim().split(/,\s+/).join('|')})`;

const DONE = anyOf('done, completed?, finished, fixed, resolved, shipped, merged, closed, implemented, released, passed');
const DROPPED =
  anyOf(`dropped, cancell?ed, skip, skipped, won ?t (?:do|fix), will not do, rejected, obsolete, abandoned, superseded,
  duplicate, not planned, not doing, not needed, not applicable, n a, removed, deferred, postponed, parked, on hold, blocked`);
const OPEN =
  anyOf(`to ?do, open, new, pending, planned, ready, backlog, queued, next, not started, not done, incomplete, unstarted,
  in progress, wip, doing, started, active, ongoing, partial, partially \\w+, proposed`);

export type Status = 'open' | 'done' | 'dropped';

const STATUSES: [Status, RegExp, RegExp][] = [
  ['open', new RegExp(`^${OPEN}\\b`), /^(?:⬜|☐|🔲|⏳|🚧|🔄|\[ ?\]|\[[~/]\])/u],
  ['done', new RegExp(`^${DONE}\\b`), /^(?:[✅✓✔☑☒]|\[ ?x ?\]|x$)/iu],
  ['dropped', new RegExp(`^${DROPPED}\\b`), /^(?:🚫|⛔|🔒|\[-\])/u],
];

/** Returns what the value of a status, such as "✅ Done on Monday", says. Its words count before its symbol. */
export function statusIn(value: string): Status | undefined {
  const words = wordsOf(value);
  const start = value.replace(/^[\s*_`]+/, '');
  return (STATUSES.find(([, word]) => word.test(words)) ?? STATUSES.find(([, , symbol]) => symbol.test(start)))?.[0];
}

/** What is blocked by other tasks is to be done after them. What is blocked by something else cannot be done. */
export const statusBeside = (value: string, hasOrder: boolean): Status | undefined =>
  hasOrder && /^(blocked|waiting)/.test(wordsOf(value)) ? 'open' : statusIn(value);

const ONLY_STATUS = new RegExp(`^(?:${OPEN}|${DONE}|${DROPPED})$`);

export const isOnlyStatus = (value: string): boolean => value.length < 30 && ONLY_STATUS.test(wordsOf(value));

export type Topic = 'done' | 'dropped' | 'legend' | 'criteria' | 'notes' | 'detail' | 'group';

/** A heading is about one of these only if it says little else, so that "Release notes page" can be a task. */
const about = (list: string, after = '', before = ''): RegExp =>
  new RegExp(`^(?:\\d+ )*${before}${anyOf(list)}${after}(?: \\d+)*$`);

const GROUP_ADJECTIVES =
  'high, highest, medium, low, top, open, active, pending, remaining, current, future, other, new, known, planned, minor';
const GROUPS = `to ?dos?, to ?do list, tasks?, backlog, bugs?, fixes, features?, improvements, enhancements, ideas, chores, issues, items, work,
  priority, now, next, next steps, up next, later, soon, someday, maybe, today, tonight, night, more, misc, miscellaneous, general, high,
  medium, low, critical, urgent, in progress, doing, nice to have, must have, should have, quick wins, tech(?:nical)? debt, roadmap, plan,
  fix plan, front ?end, back ?end, ui, api, cli, server, client, docs, documentation, tests, testing, refactoring, performance, security,
  infra, infrastructure, cleanup, v\\d+, (?:short|long|near|mid|medium) term`;

const TOPICS: [Topic, RegExp][] = [
  [
    'dropped',
    about(
      `out of scope, not in scope, non goals?, won ?t (?:do|fix), will not do, not doing, not planned, do not do, dropped, cancell?ed,
      rejected, abandoned, obsolete`,
      '(?: (?:for|in|items|tasks|ideas)\\b.*)?',
    ),
  ],
  ['done', about(`(?:recently |already )?${DONE}, archived?`, '(?: (?:tasks|items|work|features|so far|recently|this \\w+))?')],
  [
    'legend',
    about('(?:\\w+ )?legend, (?:status )?key, statuses, (?:task )?format, (?:task )?template, how to use(?: this \\w+)?'),
  ],
  ['criteria', about('acceptance(?: criteria| tests)?, (?:\\w+ ){0,2}criteria, definition of done, done when, dod, ac')],
  [
    'notes',
    about(`(?:\\w+ ){0,2}notes?, (?:key )?learnings?, lessons(?: learned)?, diary, journal, (?:\\w+ )?log, (?:current )?(?:status|state),
      progress, context, background, overview, summary, introduction, about, references?, links, resources, see also, (?:\\w+ )?conventions,
      rules, constraints, guidelines, principles, (?:\\w+ )?decisions, assumptions, risks, (?:open )?questions, (?:table of )?contents,
      glossary, how \\w+ works?, how to \\w+(?: \\w+)*, changelog, history, \\d{4} \\d\\d \\d\\d(?: \\w+)*, (?:session|loop) \\d+(?: \\w+)*`),
  ],
  [
    'detail',
    about(`description, details?, steps(?: to reproduce)?, files?(?: to \\w+)?, problem, solution, why, what, how, scope, goal, objective,
      requirements, verification, (?:expected|actual)(?: \\w+)?, approach, dependencies, depends on, blocked by, sub ?tasks`),
  ],
  ['group', about(GROUPS, '', `(?:${anyOf(GROUP_ADJECTIVES)} )?`)],
  ['group', /^(?:phase|milestone|priority|week|version|release|p\d)\b/],
];

export function topicOf(heading: string): Topic | undefined {
  const words = wordsOf(heading.replace(/\(.*\)/, ''));
  return TOPICS.find(([, pattern]) => pattern.test(words))?.[0];
}

const ORDERS = new RegExp(
  `^(?:\\d+ )*${anyOf(`add, allow, audit, automate, avoid, build, bump, change, check, clean, configure, consider, convert, create, define, delete,
  deploy, describe, disable, do, document, drop, enable, ensure, expose, extend, extract, figure, find, finish, fix, generate, get, handle, hide,
  highlight, implement, improve, install, integrate, introduce, investigate, let, look, make, mend, merge, migrate, move, optimi[sz]e, port,
  prevent, publish, put, reduce, refactor, remove, rename, replace, research, review, rewrite, rework, run, send, set, setup, ship, show,
  simplify, speed, split, stop, support, switch, test, translate, try, update, upgrade, use, validate, verify, wire, write`)} .`,
);

/** Whether a title tells somebody to do something, as "Add a search box" does. */
export const isOrder = (title: string): boolean => ORDERS.test(wordsOf(title));
