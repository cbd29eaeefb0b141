// The English words by which a heading, a status or a title says what it is. Where none fits, the reader asks.
import { wordsOf } from './item.ts';
import { SPEC_KIT_TESTS } from './word-signs.ts';

export const anyOf = (list: string): string => `(?:${list.trim().split(/,\s+/).join('|')})`;

const DONE = anyOf(`done, completed?, finished, fixed, resolved, shipped, merged, closed, implemented, released, passed,
  hechos?, completad[oa]s?, conclu[ií]d[oa]s?, feitos?, fait, terminée?s?, erledigt, готово, сделано, выполнено, 已?完成, 完了, 완료`);
const DROPPED =
  anyOf(`dropped, cancell?ed, skip, skipped, won ?t (?:do|fix), will not do, rejected, obsolete, abandoned, superseded,
  duplicate, not planned, not doing, not needed, not applicable, n a, removed, deferred, postponed, parked, on hold, blocked`);
const OPEN =
  anyOf(`to ?do, open, new, pending, planned, ready, backlog, queued, next, not started, not done, incomplete, unstarted,
  planning, in progress, wip, doing, started, active, ongoing, partial, partially \\w+, proposed, not yet \\w+, needs \\w+, not implemented, not fixed, unresolved,
  pendientes?, pendentes?, à faire, offen, 待办, 未完成, 未开始, 进行中`);

export type Status = 'open' | 'done' | 'dropped';

const STATUSES: [Status, RegExp, RegExp][] = [
  ['open', new RegExp(`^${OPEN}(?![a-z])`), /^(?:⬜|☐|🔲|⏳|🚧|🔄|📋|⚪|🟡|🔴|❌|\[ ?\]|\[[~/]\])/u],
  ['done', new RegExp(`^${DONE}(?![a-z])`), /^(?:[✅✓✔☑☒]|\[ ?x ?\]|x$)/iu],
  ['dropped', new RegExp(`^${DROPPED}(?![a-z])`), /^(?:🚫|⛔|🔒|\[-\])/u],
];

/** Returns what the value of a status, such as "✅ Done on Monday", says. Its words count before its symbol. */
export function statusIn(value: string): Status | undefined {
  const words = wordsOf(value);
  const start = value.replace(/^[\s*_`]+/, '');
  return (STATUSES.find(([, word]) => word.test(words)) ?? STATUSES.find(([, , symbol]) => symbol.test(start)))?.[0];
}

/** What is blocked by other tasks is to be done after them. What is blocked by something else cannot be done. */
export function statusBeside(value: string, hasOrder: boolean): Status | undefined {
  if (hasOrder && /^(blocked|waiting)/.test(wordsOf(value))) return 'open';
  // A later part may say that work is left, as in "Server written, needs a client".
  return statusIn(value) ?? (value.split(/[,;(]| [-–—] /).some((part) => statusIn(part) === 'open') ? 'open' : undefined);
}

const ONLY_STATUS = new RegExp(`^(?:${OPEN}|${DONE}|${DROPPED})$`);

export const isOnlyStatus = (value: string): boolean => value.length < 30 && ONLY_STATUS.test(wordsOf(value));

const WORK_LEFT = new RegExp(`\\b(?:(?!new|next)${OPEN}|part(?:ial)?ly|under ?way|but|not (?:yet|fully)|unverified|untested)\\b`);

/** Whether any of the words says that work is left, as in "implemented, but not accepted". */
export const leavesWork = (words: string): boolean => WORK_LEFT.test(wordsOf(words));

/** Many languages spell this word almost alike. */
const OPTIONAL = 'op[ctz]ion+[ae]+le?|可选';
const SET_ASIDE =
  OPTIONAL + '|deferred|postponed|skipped|cancell?ed|dropped|parked|on hold|blocked(?! (?:by|on)|[^)]*[0-9])|won.t (?:do|fix)';
const ASIDES = [
  // These are "(Optional)", "(SKIPPED - not needed)" and "(deferred to May)", but not "(optional argument)".
  String.raw`[([](?:[^()[\]]{0,30} [-–—] )?(${SET_ASIDE})(?:\s*[)\]]|,|\s+[-–—]\s|(?<!optional)(?::| (?:to|until|for) )| future\b| for (?:mvp|now|v\d))`,
  String.raw`^[^\p{L}]*(?:[A-Z]{1,6}[ -]?\d+\W+(?:\[\w+\]\W+)*)?(${SET_ASIDE})(?::|\s[-–—/]\s|$| (?:tasks|items|extras|enhancements|improvements|features|work|steps)\b)`,
  String.raw`\s[-–—/]\s(${SET_ASIDE})\s*(?:\(.*\)|(?<!optional )(?:to|until) .{1,20})?$`,
  // These are "(large, postponed)" and "(v2, defer)", but not "(string, optional)" or "(async, defer)".
  String.raw`\((?:[^()]{1,30}[,;] (?=deferred|postponed|on hold)|v\d[\d.]*[,;:] |(?=defer (?:to|until) v?\d))(defer|${SET_ASIDE})\b`,
].map((pattern) => new RegExp(pattern, 'iu'));
/** After one of these, "(optional)" may describe it and not the work. */
const MAY_BE_OPTIONAL =
  /\b(?:fields?|param(?:eter)?s?|arguments?|columns?|propert(?:y|ies)|flags?|inputs?)\b|[,:].*\(optional\)|\(optional\)[,;]| \(optional\) (?:and|or|to|in)\b/i;

/** Returns whether a title or a heading labels its own work as optional or as not to be done now. */
export function asideIn(written: string): 'optional' | 'dropped' | undefined {
  const title = written
    .slice(0, 500)
    .normalize('NFKC')
    .replace(/`[^`]*`|[*_]/g, '');
  const word = ASIDES.map((pattern) => pattern.exec(title)?.[1]).find(Boolean);
  if (word === undefined || SPEC_KIT_TESTS.test(title)) return undefined;
  if (!new RegExp(OPTIONAL, 'i').test(word)) return 'dropped';
  const said = title.replace(/^\W*(?:phase|task|step|story) [\d.]+:/i, '').split(/(?<=^\W*optional)/i)[0] ?? '';
  return MAY_BE_OPTIONAL.test(said) ? undefined : 'optional';
}

export type Topic = 'done' | 'dropped' | 'legend' | 'criteria' | 'notes' | 'detail' | 'group';

/** A heading is about one of these only if it says little else, so that "Release notes page" can be a task. */
const about = (list: string, after = '', before = ''): RegExp =>
  new RegExp(`^(?:\\d+ )*${before}${anyOf(list)}${after}(?: \\d+)*$`);

const GROUP_ADJECTIVES =
  'high, highest, medium, low, top, open, active, pending, remaining, current, future, other, new, known, planned, minor';
const GROUPS = `to ?dos?, to ?do list, tasks?, backlog, bugs?, fixes, features?, improvements, enhancements, ideas, chores, changes, issues, items, work,
  priority, now, next, next steps, up next, later, soon, someday, maybe, today, tonight, night, more, misc, miscellaneous, general, high,
  medium, low, critical, urgent, in progress, doing, nice to have, must have, should have, quick wins, tech(?:nical)? debt, roadmap, plan,
  fix plan, front ?end, back ?end, ui, api, cli, server, client, docs, documentation, tests, testing, refactoring, performance, security,
  infra, infrastructure, cleanup, v\\d+, v?\\d+ \\d+ [\\dx]+, (?:short|long|near|mid|medium) term`;

const TOPICS: [Topic, RegExp][] = [
  [
    'dropped',
    about(
      `out of scope, not in scope, non goals?, won ?t (?:do|fix), will not do, not doing, not planned, do not do, dropped, cancell?ed,
      rejected, abandoned, obsolete, deferred, postponed, (?:暂|明确|本次)?不(?:做|考虑|实现)\\S{0,6}, 非目标`,
      '(?: (?:for|in|items|tasks|ideas|phase)\\b.*)?',
    ),
  ],
  ['done', about(`(?:recently |already )?${DONE}, archived?`, '(?: (?:tasks|items|work|features|so far|recently|this \\w+))?')],
  [
    'legend',
    about(
      '(?:\\w+ )?legend[ae]?(?: de \\w+)?, (?:status )?key, task tags, statuses, (?:task )?format, (?:task |handoff |entry |item )?template, how to use(?: this \\w+)?',
    ),
  ],
  [
    'criteria',
    about(`acceptance(?: tests)?, (?:\\w+ ){0,2}(?:acceptance )?criteria(?: checklist)?, definition of done, done when, dod, ac, success metrics(?: goals)?,
      completion, exit conditions?, (?:crit[eèé]r(?:es|ios)|критерии) .*, .*kriterien, 验收.*, (?:成功|完成)标准, 完了条件, .*(?:环境|交付|验收)检查清单,
      (?:\\w+ ){0,2}(?:acceptance|validation|verification|completion|testing|test|qa) checklist`),
  ],
  [
    'notes',
    about(`(?:\\w+ ){0,2}notes?, (?:misc |other )?notes? (?:on|about|for|from) .*, (?:key )?learnings?, lessons(?: learned)?, diary, journal, (?:\\w+ )?log, (?:current (?:\\w+ )?|project |build )?(?:status|state)(?: snapshot)?,
      progress, context, background, overview, summary, introduction, about, references?, links, resources, see also, (?:\\w+ )?conventions,
      rules, constraints, guidelines, principles, (?:\\w+ )?decisions, assumptions, risks, (?:open )?questions, (?:table of )?contents,
      metadata, purpose, notas, 备注, 说明, заметки, (?:executive|project) (?:summary|overview), root cause(?: analysis)?,
      (?:tech )?stack, architecture, priority (?:levels|key), rollback(?: plan)?, instructions(?: for \\w+)?, (?:\\w+ )?guardrails,
      information gathered, findings, (?:key )?insights, (?:(?:problem|issue|current state) )?analysis, symptoms, benefits, motivation, rationale,
      sources, limits, examples, usage, related (?:docs|documents|files|links), informaci[oó]n recopilada, contexto, resum(?:en|o), refer[eê]ncias,
      概[述要], 背景, 参考(?:文档|资料)?, 注意事项, 참고, 개요, ссылки, getting started, (?:current|project|directory|file) structure, glossary, how \\w+ works?, how to \\w+(?: \\w+)*, changelog, history, \\d{4} \\d\\d \\d\\d(?: \\w+)*, (?:session|loop) \\d+(?: \\w+)*`),
  ],
  [
    'detail',
    about(`description, details?, steps(?: to reproduce)?, files?(?: to \\w+)?, (?:the )?(?:problem|solution), why, what, how, scope, goal, objective,
      requirements, verification, (?:expected|actual)(?: \\w+)?, approach, dependencies, depends on, blocked by, sub ?tasks`),
  ],
  ['group', about(GROUPS, '', `(?:${anyOf(GROUP_ADJECTIVES)} )?`)],
  ['group', /^(?:phase|milestone|priority|week|version|release|p\d)\b/],
];

export function topicOf(heading: string): Topic | undefined {
  const words = wordsOf(heading.replace(/\(.*\)/, ''));
  return TOPICS.find(([, pattern]) => pattern.test(words))?.[0];
}

const VERB_FIRST = new RegExp(
  `^(?:\\d+ )*(?!\\w+ (?:plan|results?|status|coverage|cases|strategy|commands|notes|order)\\b)${anyOf(`add, adjust, allow, apply, audit, automate, avoid, build, bump, change, check, clarify, clean, complete, configure, confirm, connect, consider, convert, create, define, delete,
  deploy, describe, disable, do, document, drop, enable, ensure, expose, extend, extract, figure, find, finish, fix, generate, get, handle, hide,
  highlight, implement, improve, include, initiali[sz]e, install, integrate, introduce, investigate, let, look, make, mend, merge, migrate, modify, move, optimi[sz]e, port,
  prepare, prevent, provide, publish, put, reduce, refactor, remove, rename, replace, research, review, rewrite, rework, run, send, set, setup, ship, show,
  simplify, speed, split, stop, support, switch, test, translate, try, update, upgrade, use, validate, verify, wire, write,
  a[dñ]+icionar, añadir, agregar, a[ct]+ualizar, corr[ei]gir, cr[ei]ar, implementar, ajouter, corriger, créer, добавить, исправить, сделать`)} .`,
);

/** Whether a title tells somebody to do something, as "Add a search box" does. */
export const saysWhatToDo = (title: string): boolean => VERB_FIRST.test(wordsOf(title.replace(/^(?:\[[^\]]{1,20}\]\s+)+/, '')));

const REPORT = new RegExp(
  `^(?:\\d+ )*(?!done (?:when|criteria)|(?!completed to ?do(?:s| \\w+)).*\\b(?:to ?do|remaining|next|open)\\b)(?:(?:recently|already) \\w+ed|completed|done|finished|feitos?|hechos?|what (?:s|is|was|has been) (?:done|working|fixed))\\b|^(?:fixes applied|changes made)$`,
);

/** Whether a heading reports on work that is done, whatever else it says, as "Completed last week" does. */
export const reportsWork = (heading: string): boolean => REPORT.test(wordsOf(heading));

/** Whether a heading says that work to do follows, as "TODO for this branch" and "Performance tasks" do. */
export const announcesTasks = (heading: string): boolean =>
  /^(?:to ?dos?|next (?:steps|up)|up next|remaining)\b|\b(?:to ?dos?|tasks|backlog)(?: list)?$/.test(
    wordsOf(heading.replace(/\(.*\)/, '')),
  );
