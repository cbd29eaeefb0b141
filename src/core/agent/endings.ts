// Decides how a turn ended, from the model's last answer. In doubt it is `finished`, as a false squirrel costs more than a missed one.
import { asOneLine, type Passage, passagesOf, sentencesOf, textOfPassages } from './answer-text.ts';
import * as phrases from './ending-phrases.ts';
import type { Ending } from './states.ts';

/** A question can be followed by this many sentences of explanation, and still be what the answer ends with. */
const SENTENCES_AFTER_QUESTION = 3;

const isQuestion = (sentence: string): boolean => phrases.QUESTION_MARK.test(sentence) && !phrases.COURTESY.test(sentence);
const isRequest = (sentence: string): boolean => phrases.REQUEST.test(sentence) && !phrases.OFFER.test(sentence);
const isAnnouncement = (sentence: string): boolean => phrases.ANNOUNCEMENT.test(sentence) && !phrases.NO_STEP_NOW.test(sentence);

/** Whether a question that is followed by `next` is left for the person to answer. */
const isLeftOpen = (question: string, next: string | undefined): boolean =>
  next === undefined ||
  phrases.ADDRESSES_PERSON.test(question) ||
  !(phrases.RHETORICAL.test(question) || phrases.OWN_ANSWER.test(next) || isAnnouncement(next));

function asks(sentences: readonly string[]): boolean {
  const last = sentences.slice(-SENTENCES_AFTER_QUESTION - 1);
  return last.some((sentence, index) => isRequest(sentence) || (isQuestion(sentence) && isLeftOpen(sentence, last[index + 1])));
}

function endingOfParagraph(sentences: readonly string[]): Ending {
  const [last = '', beforeLast = ''] = sentences.toReversed();
  // "Which one? I'll start on it right away" waits for the answer.
  if (asks(sentences)) return 'question';
  return isAnnouncement(last) || (phrases.AFTERTHOUGHT.test(last) && isAnnouncement(beforeLast)) ? 'unfinished' : 'finished';
}

/** Judges an answer that ends in lists, tables or code by the paragraph that leads into them. */
function endingOfLeadIn(sentences: readonly string[], following: readonly Passage[]): Ending {
  const leadIn = sentences.at(-1) ?? '';
  const [first] = following;
  const items = following.filter(({ kind }) => kind === 'list').flatMap(sentencesOf);
  const heading = first?.lines[0]?.startsWith('#') ? first.lines[0] : undefined;
  // What follows a heading is a section of its own.
  if (heading !== undefined) {
    const listsQuestions =
      /question|decision/i.test(heading) && !phrases.NOT_FOR_ANSWERING.test(heading) && items.some(isQuestion);
    return listsQuestions ? 'question' : 'finished';
  }
  if (asks(sentences.map((sentence) => sentence.replace(/\?:$/, '?')))) return 'question';
  const mayListQuestions = first?.kind === 'list' && !phrases.NOT_FOR_ANSWERING.test(leadIn) && !phrases.OFFER.test(leadIn);
  const lastItem = sentencesOf({ kind: 'prose', lines: items.slice(-1) });
  if (mayListQuestions && (phrases.INTRODUCES_QUESTIONS.test(leadIn) || asks(lastItem))) return 'question';
  const mayListSteps = first?.kind !== 'other' && following.length === 1 && !phrases.ONLY_SHOWS.test(leadIn);
  return mayListSteps && isAnnouncement(leadIn) ? 'unfinished' : 'finished';
}

/** Returns the place of a question that the last paragraph, `remark`, only comments on. */
function findEarlierQuestion(before: readonly Passage[], remark: string, ending: Ending): number | undefined {
  if (before.length > 0 && phrases.HANDS_OVER.test(remark)) {
    const earlier = judge(before);
    if (earlier.ending === 'question') return earlier.from;
  }
  const place = before.findLastIndex(({ kind }) => kind === 'prose');
  const paragraph = before[place];
  const last = (paragraph && sentencesOf(paragraph).at(-1)) ?? '';
  const isPutToPerson = isQuestion(last) && phrases.ADDRESSES_PERSON.test(last) && !phrases.RHETORICAL.test(last);
  return ending === 'finished' && isPutToPerson && !phrases.OWN_ANSWER.test(remark) ? place : undefined;
}

/** Returns the ending, and the place of the paragraph that decides it. */
function judge(passages: readonly Passage[]): { ending: Ending; from: number } {
  const from = passages.findLastIndex(({ kind }) => kind === 'prose');
  const paragraph = passages[from];
  const sentences = paragraph ? sentencesOf(paragraph) : [];
  const following = passages.slice(from + 1);
  if (following.length > 0) return { ending: endingOfLeadIn(sentences, following), from: Math.max(from, 0) };
  const ending = endingOfParagraph(sentences);
  const earlier = ending === 'question' ? undefined : findEarlierQuestion(passages.slice(0, from), sentences.join(' '), ending);
  if (earlier !== undefined) return { ending: 'question', from: earlier };
  // In any language, a colon with nothing after it was to lead into a tool call.
  const isCutOff = ending === 'finished' && /\p{L}[:：]$/u.test(sentences.at(-1) ?? '');
  return { ending: isCutOff ? 'unfinished' : ending, from };
}

export const endingOf = (answer: string): Ending => judge(passagesOf(answer)).ending;

/** Returns the question that an answer ends with, whole: with the choices that it lists before or after it. */
export function questionOf(answer: string): string {
  const passages = passagesOf(answer);
  const { from } = judge(passages);
  const choicesComeFirst = from === passages.length - 1 && passages[from - 1]?.kind === 'list';
  return textOfPassages(passages.slice(Math.max(choicesComeFirst ? from - 2 : from, 0))).trim();
}

/** Returns the one sentence that asks or announces, for a row that has room for no more. */
export function lastSentenceOf(answer: string): string {
  const passages = passagesOf(answer);
  const text = textOfPassages(passages.slice(judge(passages).from).slice(0, 1));
  const sentences = text.split(/(?<=[.!?])\s+/);
  return asOneLine(sentences.findLast((sentence) => sentence.includes('?')) ?? sentences.at(-1) ?? '');
}
