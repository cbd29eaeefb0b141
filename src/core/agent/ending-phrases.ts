// The phrases by which one sentence is known to ask the person something, or to announce the model's next step.
// They are English, with the commonest forms of a few other languages. docs/testing.md has the rates that they reach.

/** With the `u` flag these patterns take several times as long to compile, and would stall the editor's thread. */
const anyOf = (...sources: string[]): RegExp => new RegExp(sources.join('|'), 'i');

/** `\b` knows only English letters. */
const LETTER = '[a-zà-ÿа-яё]';

/** A clause begins a sentence, or follows a dash, a colon, a semicolon or a comma. */
const CLAUSE = String.raw`(?:^\(?|[—–:;,] ?| - | so | and )`;
const FILLERS = String.raw`(?:(?:ok(?:ay)?|alright|right|good|great|perfect|now|next|first|then|so|finally|lastly|but|and|actually|also|meanwhile|just|instead),? ){0,4}`;

export const QUESTION_MARK = /(?<!(and|or|,) )[?？؟][)\]"”」]*( \([^)]{0,200}\)\.?| \[[^\]]{0,20}\])?$/;

/** A question with one of these is put to the person, whatever follows it. */
export const ADDRESSES_PERSON = anyOf(
  String.raw`\b(you|your|yours|should (i|we)|shall|(can|may|do|could) i|want|prefer|which (one|of)|ok(ay)?|proceed|go ahead|approve|objections?)\b`,
  String.raw`(soll|möchtest|willst|möchten|quieres|prefieres|veux-tu|voulez-vous|dois-je|você|quer que|vuoi|хотите)|吗|ますか`,
);

/** These begin a question that the model puts in order to answer it, and the answer to one. */
export const RHETORICAL = anyOf(
  String.raw`^(so,? |and |but )?(why|what|how|where|who|when|the|result|warum|pourquoi|¿?por qu[eé]|perch[eé]|waarom|wondering|curious|почему)(?!${LETTER})|^(\S+ ){0,2}\S+\?$`,
);
export const OWN_ANSWER = anyOf(
  String.raw`^(yes|no|nope|yep|not|because|(it|they) (is|are|was|were|do|does|turns)|turns out|only|mostly|partly|probably|sort of|short answer|none|nothing)\b`,
);

/** These are a courtesy, and nothing waits for their answer. */
export const COURTESY = anyOf(
  String.raw`anything else\b[^,—]{0,60}\?`,
  String.raw`^(neat|nice|cool|easy|simple|funny|not bad)\b.{0,30}(huh|right|eh|isn't it|no)\?`,
);

const GIVE =
  'confirm|tell me|choose|pick|select|decide|specify|clarify|provide|share|paste|send|reply|respond|answer|approve|advise|point me|give me|upload|attach';

/** Requests for something, without a question mark. */
export const REQUEST = anyOf(
  String.raw`${CLAUSE}${FILLERS}(please |kindly )(${GIVE}|describe|grant|log in|sign in|authori[sz]e|allow|enable|unlock|say|indicate)\b`,
  String.raw`${CLAUSE}${FILLERS}(tell me|send me|give me(?! (a|one) (moment|sec|minute))|point me|(confirm|clarify|specify|decide|choose|pick) (which|whether|one|a|an|the|if|how|what|and|between)|(paste|send|share|drop|provide|upload)\b.{0,120}\b(here|and i|so i|so that i)|reply|respond with|say X|type X|answer (these|those|yes))\b`,
  String.raw`\blet me know (which|what(?! you think| else)|whether|how (you|to|we|i)|where|who|when (you|it|that|they|this|the)|once|your|the (?!moment))`,
  String.raw`\b(and|then) (let me know|tell me|ping me|report back|send me|paste)\b(?! if)`,
  String.raw`(?:^|\bi(?:'ll| will|'d)?)(?: still| just| only| also| do)? ?need (you to|your|to know|(a|one) (decision|go-ahead|yes|answer|choice)|confirmation|approval|permission|clarification|(?!to ).{0,100}\b(from you|before i|to (continue|proceed|go on|finish)))`,
  String.raw`\b(waiting (for|on)|awaiting) your (?!next)|\b(wait for|needs?|requires?|pending|until i (have|get)|on|without) your (go|ok|approval|confirmation|decision|answer|input|call|choice|reply|sign-off|permission|green light|word)`,
  String.raw`^${FILLERS}i(?:'ll)?(?: still| just| only| also)? need (the|a|an|one|two|some|more|access|X)\b(?! (moment|minute|sec|closer look|look))`,
  String.raw`\b(once|as soon as|when) you(?:'ve| have)? (tell|told|confirm|send|sent|paste|share|give|pick|choose|chose|decide|provide|approve|answer)|\b(come|hear) from you\b|\bi'd like to (hear|know)\b|\bwould help( a lot)? to (see|know|have)\b`,
  String.raw`\byou(?:'ll| will)? (have|need) to\b.{0,120}\b(before|so|and then) i\b|^(?!i\b|i'|let|now|next|we\b|\w+ing\b|\w+ed\b).{0,160}\bso (that )?i can\b`,
  String.raw`^(over to you|mind \w+ing)\b|^(type|enter|copy|put)\b.{0,120}\b(here|next message|the chat)\b|\bplease\b.{0,120}\band (approve|confirm)\b`,
  String.raw`\b(can't|cannot|won't) (continue|proceed|go on|go further|finish)\b.{0,60}\b(without|until)\b`,
  String.raw`^(decision|input|approval|confirmation|action) (needed|required)\b|^(open )?question( for you)?:`,
  String.raw`^${FILLERS}(do you (want|prefer|have|need)|would you (like|prefer|rather)|should i|shall i|(can|could) you|want me to|which (one )?(do|would) you)\b`,
  String.raw`^your call\b|\b(paused|stopped|blocked|holding( off)?|on hold)\b.{0,80}\buntil you\b|\bso (that )?i can (continue|proceed|finish|go on)`,
  String.raw`^(bitte (bestätig|sag|gib|schick|teil|wähl)|sag mir|(por favor,? )?(dime|confirma|indícame|dis-moi|dites-moi|merci de (me|confirmer)|me diga|me informe|preciso d[oae]|necesito (que|saber))(?!${LETTER}))|(です|ます|ましょう|でしょう)か。?$|请(确认|告诉|选择|提供)|(教えて|選んで|選択して)ください|알려주(세요|시면)|(пришлите|подтвердите|уточните)`,
);

/** An offer leaves the work complete whether or not the person takes it up. */
export const OFFER = anyOf(
  String.raw`^\(?(if|should you|whenever|when you|feel free|happy to|otherwise)\b`,
  String.raw`\b(if (you|that|this|it|any|some|there|needed|not|so)|in case)\b`,
);

const FIRST_PERSON_NEXT = String.raw`(?:let me|allow me to|gonna|my next (?:step|move) is|let's|let us|i'll|i will|i shall|i'm (?:now )?(?:going|about) to|i am (?:now )?(?:going|about) to|i'm gonna|(?:now|next|first|then),? (?:i|we)(?: (?:also|just|still))? (?:need to|have to|should|must|want to|can(?= (?:start|write|implement|fix|update|add|run|proceed|move)))|i (?:now |also |just )?need to(?= (?:check|look|read|see|find|update|fix|add|verify|run|investigate))|(?:now|next),? we(?:'ll| will)|time to(?! (?:first|interactive|live)))`;
/** A word in -ing that names work, and is neither a noun nor a way of standing still. */
const ACTIVITY = String.raw`(?!(?:\w*thing|(?:str|warn|miss|remain|pend|exist|wait|await|dur|follow|stopp|leav|keep|stand|hold|paus|pass|fail|be|hav|see|gett|hop|assum|guess|lean|recommend|suggest|skipp|end|call|hand|sign|accord|regard|interest|morn|br|outstand|break|sett(?=ings)|us|treat|read(?=ing (?:this|that|it) as)|think|choos|ignor|return|report|listen|serv|flagg|not|mention|wrapp)ing)\b)[a-z-]{2,}ing`;
/** "Adding the index cut the time in half" has a verb of its own, and reports. "Adding the index" has none, and announces. */
const OWN_VERB = String.raw`\b(?:is|isn't|are|was|wasn't|were|will|won't|would|should|can|can't|could|may|might|must|has|have|had|does|doesn't|did|didn't|cuts?|took|takes|made|makes|gave|gives|got|gets|brought|broke|left|kept|found|means|meant|shows|works|passes|fails|succeeds|needs|requires|remains|stays|helps|looks|runs|returns|happens|good|fine|done|complete|(?<!\b(?:the|a|an|two|three|both|all|of|with) )\w{2,}ed|\w+s (?:the|a|an|it|them|no|nothing|you|X|\d+)|now \w+s|on (?:port|X))\b|, (?:the|it|i|there|\d+)\b`;
const NO_OWN_VERB = String.raw`(?!(?:(?! (?:to (?:confirm|verify|check|see|make|find)|why|whether|how|what|where|so) ).){0,200}?(?:${OWN_VERB}))`;
const ITS_OBJECT = String.raw`(?:the|a|an|it|them|that|this|those|these|both|all|each|X|into|with|on|onto|to|at|for|off|up|through|in|over|back|and|now|next|again|why|whether|how|what|where|tests)\b`;

export const ANNOUNCEMENT = anyOf(
  String.raw`${CLAUSE}${FILLERS}${FIRST_PERSON_NEXT} `,
  String.raw`\b(now|next) (let me|let's|i'll|i will)\b`,
  String.raw`\bi('ll| will) \w+\b.{0,80}\b(now|next)[.!]?$`,
  String.raw`${CLAUSE}${FILLERS}(i'm|i am) (now ${ACTIVITY}|(?!going|looking forward)${ACTIVITY} ${ITS_OBJECT}|${ACTIVITY}\b.{0,160}\b(now|next|and \w+ing)\b)`,
  String.raw`(^|[—–;] ?)(now|next|next up),?:? ${ACTIVITY}\b${NO_OWN_VERB}`,
  String.raw`(^|[—–;] ?)${ACTIVITY}([.…]+$| ${ITS_OBJECT})${NO_OWN_VERB}`,
  String.raw`(^|[—–;,] ?)${ACTIVITY}\b${NO_OWN_VERB}.{0,160}(\b(now|next)[.!]?|\.\.\.|…)$`,
  String.raw`^(now,? )?(on to|onto|moving on to|moving to|proceeding (to|with)|continuing with|starting (with|on)|about to|going to|will now)\b(?!.{0,160}\b(is|are|was|were|would)\b)`,
  String.raw`^(now (for|to)|next up\b)(?!.{0,160}\byou)`,
  String.raw`^(one (moment|sec(ond)?)|just a (moment|sec(ond)?)|give me a (moment|sec(ond)?|minute)|hang on|stand by|on it[.!]*$)`,
  String.raw`(?<!${LETTER})((jetzt|nun|als nächstes) (werde|führe|schaue|prüfe|starte|passe|schreibe|füge|aktualisiere|behebe) ich|ich (werde|führe|schaue|prüfe|starte|passe|schreibe|füge|aktualisiere|behebe) (jetzt|nun|als nächstes)|lass mich (?!wissen)|nu ga ik |ik ga nu |voy a |déjame (?!saber)|je vais |laisse-moi |vou |(ora|adesso) (eseguo|procedo|aggiorno|controllo)|(сейчас|теперь) (я )?(запущу|проверю|исправлю|добавлю|обновлю))`,
  '(接下来|现在|下一步)，?我(将|会|来|要|去)|让我(来|先)?(检查|运行|看|修)|(次に|これから|続いて).{0,60}ます。?$',
);

/** With any of these, "I'll" promises no step in this turn: it waits, abstains, only talks, or is about another day. */
export const NO_STEP_NOW = anyOf(
  String.raw`\b(let me|let's|i'll|i will|going to|time to|need to) (just |now |simply |also |happily |gladly |probably |always |definitely )?(know|not|never|wait|stop|leave|keep (?!going|digging|working|looking)|be\b|hold|stay|stand|remember|avoid|refrain|skip|pause|park|defer|end|call it|consider|wrap up here|let|hand|report|notify|ping|check back|get back|update you|tell you|explain|summari[sz]e|recap|note|mention|admit|say|clarify|spare|assume|treat|bear|take that|need|hope|see how|see what happens|celebrate|ship|encrypt|have to (disagree|say|admit|decline|stop)|disagree|push back|preserve|respect)`,
  String.raw`\b(once|when|whenever|after|as soon as|until|unless|if|whichever|whatever) (you|your|we hear|needed|asked|ready|approved|confirmed|that's ok)`,
  String.raw`^\(?(if|once|when|whenever|as soon as|unless|until|should|otherwise|say|tell|ping|shout|just (say|tell|ask|let|ping))\b|\b(as soon as|let me know|say the word|say so)\b`,
  String.raw`\b(next time|next session|from now on|from here on|going forward|in (the )?future|future \w+|later|tomorrow|next week|follow-up|separate (pr|change|task)|on (your \w+|approval))\b`,
  String.raw`(?<!${LETTER})(wenn|falls|sobald|si|cuando|quando|se você|если)(?!${LETTER})|如果|必要`,
);

/** A remark that can follow an announcement without taking it back. */
export const AFTERTHOUGHT = anyOf(
  String.raw`^\(?(this|that|it) (should|will|may|might|could|won't|shouldn't) (only |just )?(take|be quick|tell|show|confirm|fix|resolve|help|give|let)`,
  String.raw`^(there|it|they|that|this) (may|might|could|probably)\b`,
  String.raw`^\(?(then|after that|afterwards),? (i|we)\b`,
);

/** A closing remark that hands a question over, and so leaves the paragraph before it as the answer's end. */
export const HANDS_OVER = anyOf(
  String.raw`\b(let me know|once (you|i (know|have|hear))|your (call|answer|choice|decision)|up to you|either (way|works|is)|i'?d (go|lean|pick|suggest|recommend)|i (recommend|suggest|lean)|my (recommendation|preference|vote)|i'll (wait|hold)|until (you|then)|thanks)\b`,
);

/** The items of a list under such a line are for the reader to think about, not to answer. */
export const NOT_FOR_ANSWERING = anyOf(
  String.raw`\b(faq|checklist|ask yourself|quiz|survey|interview|template|prompts?|covers?|answers|examples?|headings?|added|wrote|generated)\b`,
);

/** The items of a list under such a line are what the model asks for. */
export const INTRODUCES_QUESTIONS = anyOf(
  String.raw`\b(questions? (for you|before)|(a few|some|two|three|quick|open|clarifying) questions|(could|can|would|do) you|would you like|should i|want me to|which (one|of these|option|approach)|i need\b(?! to))`,
);

/** "Let me show you" is carried out by the list or the code that follows it. */
export const ONLY_SHOWS = /\b(show|list|walk|break|outline|give|illustrate|sketch|example|paste|quote|lay out|go over)\b/i;
