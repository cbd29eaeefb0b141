// The words by which a file says that its tasks are done one after another.
import { wordsOf } from './item.ts';
import { anyOf } from './vocabulary.ts';

const IN_ORDER = new RegExp(
  `^(?:\\d+ )?(?:always )?${anyOf(String.raw`(?:work|do|complete|execute|implement|tasks (?:must|should) be) (?:(?!not |phases )\w+ ){0,5}(?:sequentially|top (?:to bottom|down)|in (?:the )?(?:exact |strict |this |given |listed |numeric\w* )?order(?! to| of)),
  (?:\w+ ){0,5}one (?:task|item) (?:\w+ ){1,3}top to bottom,
  (?:work|do|pick|take)(?: on)? the (?:first|top|topmost|next) (?:unchecked|unticked|open|incomplete),
  (?:tasks|items) (?:\w+ ){0,4}are (?:ordered by|(?:listed )?in) dependency,
  (?:complete |finish )?each task (?:\w+ ){0,6}before (?:\w+ ){0,3}the next`)}\\b`,
);

/** Whether a line tells its reader to do the tasks one after another, as "Work through these in order" does. */
export const asksForOrder = (line: string): boolean =>
  line
    .slice(0, 500)
    .split(/[.:;]/)
    .some((sentence) => IN_ORDER.test(wordsOf(sentence)));

/** Whether a title says that its work follows that of the item above it, as "Then load the module" does. */
export const goesOnFromAbove = (title: string): boolean =>
  /^(?:(?:and )?then|after (?:that|this)|afterwards)\b/.test(wordsOf(title));

const STEPS =
  /\b(?:steps|step[ -]by[ -]step|pass?os|schritte|langkah)\b(?! to reproduce)|tapes\b|шаги|步[骤驟]|手順|\b(?:sequential(?:ly)?|in (?:this )?order)\b(?! \w)/i;
/** "Next steps" are more often a list of wishes. */
const WISHES = /\b(?:next|future|further|not)\b|\bpr[oó](?:xim|chain)|nächste|следующие|后续|下一/;
const PLAN =
  /^(?:(?:implementation|execution|action|migration|approved|detailed) )?plan(?: breakdown| approved)*$|\b(?:implementation|execution) order\b/;

/** Whether a heading says that what stands right under it is done one after another. A plan says so only with numbers. */
export function introducesSteps(heading: string, areNumbered: boolean): boolean {
  const words = wordsOf(heading);
  return (STEPS.test(heading) && !WISHES.test(words)) || (areNumbered && PLAN.test(words));
}

const TRIAL =
  /^(?:\d+ )*(?:final|run (?:\w+ )?test|(?:end to end |integration )?test(?!s?$| coverage| suite)|verif|vérif|validat|prueba|probar|тест|провер|测试|验证)/;
const WRAP_UP =
  /\b(?:final\w*|lastly|polish\w*|wrap up|follow ?up|clean ?up|testing|tests|verification|validation|qa|documentation|release|launch|deploy\w*)\b|审查|收尾/;

/** Whether a title speaks of trying out what has been built. */
export const isTrial = (title: string): boolean => TRIAL.test(wordsOf(title));

const HANDOVER =
  /^(?:\d+ )*(?:commit(?:$| and | (?:all |the )?changes)|push (?:\w+ )?(?:changes|to (?:git\w*|origin|main|remote))|deploy(?:$| to | and )|publish(?:$| to )|(?:create|save) (?:\w+ ){0,2}checkpoint|(?:open|create|submit) (?:an? |the )?(?:pr|pull request)$|deliver (?:\w+ ){0,3}to (?:the )?user)|保存.{0,6}检查点|交付|提交代码/;

/** Whether a title speaks of giving away work that is finished, as "Commit and push" does. */
export const handsOver = (title: string): boolean => HANDOVER.test(wordsOf(title));

const START =
  /^(?:\d+ )*(?:scaffold|(?:project|initial) (?:set ?up|scaffolding)$|(?:initiali[sz]e|init|set ?up|create) (?:\w+ ){0,4}(?:project|(?:mono)?repo|repository)(?:$| (?:structure|skeleton|with|using|and|in)\b)|(?:\w+ ){1,4}(?:installed|initiali[sz]ed) with)\b/;

/** Whether a title speaks of making the project, in which all other work is then done. */
export const startsProject = (title: string): boolean => START.test(wordsOf(title));

/** Whether a title speaks of getting what other work uses. */
export const installs = (title: string): boolean => /^(?:\d+ )*(?:install|instalar|installer|provision) /.test(wordsOf(title));

/** Whether two headings are those of tests that are written first, and of the code that makes them pass. */
export const areTestsFirst = (first: string, second: string): boolean =>
  /^(?:\d+ )*(?:write )?(?:tests?|red)\b/.test(wordsOf(first)) && /^(?:\d+ )*(?:implement|green\b)/.test(wordsOf(second));

/** Whether a heading speaks of work that comes when the rest is done. */
export const closesPlan = (heading: string): boolean => isTrial(heading) || WRAP_UP.test(wordsOf(heading));

/** Whether a heading says that an order of the tasks follows, as "Suggested order" does. */
export const announcesOrder = (heading: string): boolean =>
  /\b(?:order(?:ing)?|sequenc(?:e|ing)|orde[nm]|ordre|reihenfolge)\b|порядок|[顺順]序|순서/i.test(heading) &&
  !/priorit/i.test(heading);
