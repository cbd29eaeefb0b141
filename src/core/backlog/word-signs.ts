// English words that suggest a meaning without settling it. Alone they change no task, and only lead to a warning.

const anyOf = (list: string): RegExp => new RegExp(`\\b(?:${list.trim().split(/,\s+/).join('|')})\\b`, 'i');

const DEFERRAL = `optional(?:ly)?, nice[ -]to[ -]haves?, stretch, bonus, if time \\w+, future, later, someday, icebox, parking lot,
  wish ?list, ideas, post[ -](?:mvp|launch|v\\d), defer(?:red)?, depriori\\w+, postponed, parked, paused, on hold, not (?:now|yet planned|scheduled)`;
const STOPPED = `blocked, waiting (?:on|for), skipped, cancell?ed, superseded, obsolete, won.?t (?:do|fix), out of scope,
  not (?:needed|required), no longer \\w+, do not (?:start|implement|do|touch|work on)`;

export const SIGNS = {
  advice: anyOf(
    'constraints, commands, philosophy, tips, usage, workflow, process, practices, instructions, rules, notes?, strategy',
  ),
  order:
    anyOf(`(?<!\\bnot (?:\\w+ )?)in (?:\\w+ )?(?:order(?! to| for| of importance| of priority)|sequence), sequentially, top[ -](?:to[ -]bottom|down), one (?:by one|after),
    (?:execution|implementation|recommended|suggested|build|dependency) order, order of (?:work|execution|operations|implementation), critical path, depends? on,
    (?:must|should) (?:be )?(?:done|completed?|finish(?:ed)?|land) (?:first|before), before (?:starting|moving), (?:do|start with) \\w+ first`),
  first:
    /\bBLOCK(?:ING|ER)\b|\b(?:[Mm]ust|[Dd]o|[Ff]ix) (?:\w+ ){0,2}(?:[Ff]irst|FIRST)\b|\b(?:[Bb]efore|[Aa]fter) (?:everything|anything|all) (?:else|other|above)|\b[Mm]ust (?:address|fix|do) before\b|\b[Oo]nce (?:[\w']+ ){1,4}(?:done|confirmed|finished|complete)\b/,
  past: /^\W*(?:v\d+\.\d|(?:added|fixed|created|implemented|updated|removed|moved|replaced|refactored|built)\b)/i,
  mark: /^[*_]*(?:\p{Extended_Pictographic}|[xX√] |[([]\p{L}{1,12}[)\]](?!\())|(?:\p{Extended_Pictographic}\ufe0f?|√|(?:\s[-–—]|[-=]>|→) \p{L}{2,10}|(?<![a-z])[([]\p{L}[\p{Ll}\p{Lo}]{0,9}[)\]]|\b(?:[Dd]one|OK))[*_.!]*$/u,
  /** Many languages say that work is done one piece after another with one of these stems. */
  sequence:
    /se[qc]u?en[tcz]i?[ae]l|séquentiel|\b(?:en|em|dans l.|in) ?(?:orde[nm]|ordre|ordine)\b|reihenfolge|по порядку|последовательно|[顺順]序|順番|依次|순서|thứ tự/i,
  place: /^\P{L}*(?:before|after|first|then|final(?:ly)?|lastly|prerequisites?)\b/iu,
  anyOrder: anyOf('parallel\\w*, in any order, independent(?:ly)?'),
  /** A word and a number begin the headings of a series, which is no order if it only ranks or sorts. */
  stage:
    /^[^\p{L}\p{N}]*(?:(?!priori|tier|[pv]\d|epic|user|story|feature|us\d)\p{L}+(?: \p{Ll}+)? ?\d{1,3}\b|phase [a-z]{1,3}\b|.{0,30}(?:\b(?:phase|stage)$|阶段|階段|フェーズ|단계))/iu,
  stageInTitle: /\b(?:phase|stage|step|part) \d/i,
  checklist:
    anyOf(`check ?lists?, criteria, (?:task|item) template, ^template$, ^example$, (?:quality )?gates?, definition of \\w+, sign[ -]?off, acceptance,
    (?:before|after|for|per) (?:each|every) \\w+, prerequisites$, ^verif(?:y|ication)(?: plan| steps)?$, ^validation$, ^test(?:ing)? plan$, success, metrics$, questions`),
  result: /\b(?:pass(?:es|ing)?|works?|succeeds?|is|are|can|has|have|should|must)\b|^(?:all|no) /i,
  measurement: /^\W*\d[\d.,]* \p{L}|\d ?(?:%|ms\b)/u,
  placeholder:
    /\bTXXX\b|\[(?:Entity\d?|name|language|endpoint|(?:your|add|insert|describe|task|feature) [\w ]+)\](?!\()|[—:-] example$|^(?:(?:example|sample) task|task (?:title|description)$|TBD$|\.\.\.$)/i,
};

const STATE_IN = {
  heading: [
    anyOf(`${DEFERRAL}, ${STOPPED}, maybe, (?:user|owner|manual)[ -](?:a[ck]tions?|steps|tasks), humans?, by hand`),
    /\b(?:DONE|COMPLETED?)\b(?! BEFORE)|[(–—-] ?(?:[Dd]one|[Cc]omplete(?:d)?)\b|✅\W*$/u,
  ],
  // In a title, these words are mostly about the work, unless they are set apart.
  title: [
    new RegExp(
      `(?:[([]|[,;] (?=(?!optional)[\\w ]{1,20}\\))|\\s[-–—]\\s|^(?=[\\w *]{1,20}:))[*_\\s]*${anyOf(`${DEFERRAL}, ${STOPPED}, done, already \\w+, n/a`).source}`,
      'i',
    ),
    /\b(?:OPTIONAL|DEFERRED|BLOCKED|SKIPPED)\b|\bdeferred (?:until|to)\b|^Wait (?:for|until)\b|^[*_]*~~[^~]{15,}~~|^\W*✅|✅\W*$/u,
  ],
  sentence: [
    new RegExp(
      `(?:\\b(?:is|are|been|were|was|now|all)\\s|status\\W+|^\\W*|\\()[*_]*${anyOf(`optional, deferred, postponed, parked, paused, on hold, ${STOPPED}`).source}`,
      'i',
    ),
    anyOf(
      'do not (?:start|implement|work on), can be (?:skipped|ignored|deferred), only if, already (?:done|implemented|complete)',
    ),
    /^\W*status\W+(?:done|completed?)\b/i,
  ],
};

/** spec-kit's template says this of tests, and a plan has those tests only if they were asked for. */
export const SPEC_KIT_TESTS = /(?:only )?if (?:tests (?:are )?)?(?:\w+ )?requested/i;

/** Returns the words by which a text may say that work is optional, put off, blocked or done. */
export function signIn(text: string, place: keyof typeof STATE_IN): string | undefined {
  const found = SPEC_KIT_TESTS.test(text) ? [] : STATE_IN[place].flatMap((pattern) => pattern.exec(text.slice(0, 500)) ?? []);
  return found[0]?.replace(/^[\s([*_>–—-]+|[*_]/g, '');
}
