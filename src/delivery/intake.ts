// Decides what a finished file is: a new message, more of one, one that we have already, or history.
import { type Delivery, type Message, unusedId, USABLE_ID, withState } from '../core/messages/message.ts';
import { inlineOf } from '../core/messages/prompts.ts';
import { acceptMessage, senderOf } from '../core/messages/protocol.ts';
import { failDelivery, newDelivery } from '../core/messages/queueing.ts';
import { counted, oneLine } from '../core/text.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { ArchivedFingerprints, fingerprintsOf, wordsPrintOf } from '../storage/fingerprints.ts';
import { keepText, keptText, restoreText } from '../storage/kept-texts.ts';
import type { KnownFile } from '../storage/ledger-format.ts';
import type { ParsedMessage } from '../storage/message-file.ts';
import { dropVoucher, isVouched } from '../storage/outgoing.ts';
import { digest } from '../storage/workspace.ts';
import { attempt } from '../system/files.ts';
import { hasContent, type Tracked } from '../system/tracked-files.ts';
import { type Arrival, isFromLongAgo } from './arrival.ts';

/** Where a message's file goes when another message takes its name. The inbox does not look there. */
const REPLACED_FOLDER = 'replaced';
/** Of a file that is edited again and again, the first forms are remembered. */
const FINGERPRINT_LIMIT = 12;

const WHY_PASSED_OVER = {
  history: 'came from a checkout or a backup',
  repeat: 'repeated a message that had been taken in before',
  edited: 'had the id and time of a message that tx had sent, with other words',
};
type Why = keyof typeof WHY_PASSED_OVER;

type Row = KnownFile & { fingerprints: string[] };

function rowOf({ name, stats, bytes, text, parsed }: Arrival): Row {
  return {
    size: bytes.length,
    hash: digest(bytes, 16),
    words: text !== undefined && parsed ? wordsPrintOf(parsed) : undefined,
    fingerprints: text === undefined ? [] : fingerprintsOf(name, stats, text, parsed),
  };
}

const joined = (known: KnownFile, row: Row): string[] =>
  [...new Set([...(known.fingerprints ?? []), ...row.fingerprints])].slice(0, FINGERPRINT_LIMIT);

export type IntakeDeps = Pick<Runtime, 'workspace' | 'log' | 'problems' | 'records' | 'ledger' | 'messageContext'>;

export class Intake {
  readonly #archived: ArchivedFingerprints;
  readonly #passedOver = new Map<Why, string[]>();

  constructor(private readonly deps: IntakeDeps) {
    this.#archived = new ArchivedFingerprints(deps.workspace);
  }

  take(arrival: Arrival, tracked: Tracked | undefined): void {
    const { records, workspace } = this.deps;
    const { name, bytes } = arrival;
    const known = records.files.get(name);
    if (known && known.hash === undefined) return;
    const row = rowOf(arrival);
    if (known && this.#isSameMessage(arrival, known, row)) return;

    const vouched = isVouched(workspace, bytes);
    const objectId = tracked?.get(name);
    // An agent can write a new message over a file that git tracks.
    const isCheckedOut = objectId !== undefined && (!known || hasContent(objectId, bytes));
    const why = this.#whyRepeated(arrival, row) ?? (!vouched && (isCheckedOut || isFromLongAgo(arrival)) ? 'history' : undefined);
    if (known) this.#makeWay(name, known);
    if (why === undefined) return this.#accept(arrival, row, vouched);
    records.putFile(name, why === 'history' ? { ...row, history: true } : row);
    this.#passOver(arrival, why);
  }

  /** Tells the person of the files that were not delivered, with one notice for each cause. */
  report(): void {
    for (const [why, names] of this.#passedOver) {
      const which = `${counted(names.length, 'message file')} (${oneLine(names.slice(0, 3).join(', '), 200)}${names.length > 3 ? ', …' : ''})`;
      this.deps.problems.report(
        'delivery',
        `Not delivered: ${which} ${WHY_PASSED_OVER[why]}. To send such a text anew, use "tx msg".`,
      );
    }
    this.#passedOver.clear();
  }

  #passOver({ name, parsed }: Arrival, why: Why): void {
    // A plain copy of what `tx` wrote cannot have been meant as a message.
    if (why === 'repeat' && parsed?.whole) return this.deps.log('info', 'delivery', `${oneLine(name)} is a copy of a message.`);
    const names = this.#passedOver.get(why) ?? [];
    names.push(name);
    this.#passedOver.set(why, names);
  }

  #hasFailed({ delivery }: KnownFile): boolean {
    return delivery !== undefined && this.deps.records.delivery(delivery)?.state === 'failed';
  }

  /** For a file that we know. If it still holds the same message, this notes what has changed. */
  #isSameMessage(arrival: Arrival, known: KnownFile, row: Row): boolean {
    const { records, workspace } = this.deps;
    const { name, bytes, text, parsed, refusal } = arrival;
    const isUnchanged = known.hash === row.hash;
    const shared = row.fingerprints.filter((print) => known.fingerprints?.includes(print));
    const isReformatted = shared.length > 0 && shared[0] === row.fingerprints[0];
    // Agents edit the status of messages that they have dealt with. In one that has failed, an edit mends the address.
    const hasSameWords = row.words !== undefined && row.words === known.words && !this.#hasFailed(known);
    const isSame = isUnchanged || isReformatted || hasSameWords || (!known.fingerprints && this.#looksAsDelivered(arrival));
    const hasGrown = !isSame && digest(bytes.subarray(0, known.size), 16) === known.hash;
    const isExtended = hasGrown && parsed !== undefined && !refusal && this.#extend(name, parsed);
    const isEdited = !isSame && !isExtended && parsed?.whole === true && shared.length > 0;
    if (!isSame && !isExtended && !isEdited) return false;

    if (isEdited) this.#passOver(arrival, 'edited');
    // An earlier release kept neither fingerprints nor texts.
    if (text !== undefined && (isExtended || !known.fingerprints)) keepText(workspace, name, text);
    if (!isUnchanged || !known.fingerprints) records.putFile(name, { ...known, ...row, fingerprints: joined(known, row) });
    return true;
  }

  /** For a file that changed before it had fingerprints, where only its deliveries tell what it held. */
  #looksAsDelivered({ name, parsed }: Arrival): boolean {
    const isAlike = ({ alias, state }: Delivery): boolean => state !== 'failed' && alias !== undefined && alias === parsed?.alias;
    return this.#deliveriesOf(name).some(isAlike);
  }

  #whyRepeated({ parsed }: Arrival, { fingerprints }: Row): Why | undefined {
    const isTaken = (print: string): boolean => {
      const original = this.deps.records.fileWith(print);
      // The sender of a message that failed is told to send it again.
      return original ? parsed?.whole === true || !this.#hasFailed(original) : this.#archived.has(print);
    };
    const index = fingerprints.findIndex(isTaken);
    if (index < 0) return undefined;
    return index > 0 && parsed?.whole ? 'edited' : 'repeat';
  }

  #deliveriesOf(file: string): Delivery[] {
    return this.deps.records.deliveriesOf(file).filter(({ state }) => state !== 'discarded');
  }

  /** A file now holds something else. Whoever is pointed at the earlier message must still find that one's text. */
  #makeWay(name: string, known: KnownFile): void {
    const { records, workspace } = this.deps;
    const earlier = this.#deliveriesOf(name);
    for (const delivery of earlier.filter(({ state }) => state === 'failed'))
      records.putDelivery(withState(delivery, 'discarded', Date.now(), 'Its file was written again.'));
    const live = earlier.filter(({ state }) => state !== 'failed');
    const text = keptText(workspace, name);
    if (!live[0] || !text) return;

    const file = `${REPLACED_FOLDER}/${live[0].id}.md`;
    keepText(workspace, file, text.toString());
    // Without an id, words that come back under this name, such as "Yes" after "No", are a new message.
    if (live[0].alias !== undefined) records.putFile(file, { fingerprints: known.fingerprints, delivery: live[0].id });
    for (const delivery of live) records.putDelivery({ ...delivery, file });
    restoreText(workspace, file);
  }

  #accept({ name, bytes, text, parsed, refusal }: Arrival, row: Row, vouched: boolean): void {
    const { deps } = this;
    const { records, workspace } = deps;
    const unreadable: ParsedMessage = { from: '', type: 'update', headline: oneLine(name), body: '', whole: false };
    const { whole: _whole, timestamp: _timestamp, ...fields } = parsed ?? unreadable;
    const wanted = parsed?.alias !== undefined && USABLE_ID.test(parsed.alias) ? parsed.alias : digest(name + row.hash, 8);
    const message: Message = { ...fields, id: unusedId(records, wanted), file: name, vouched };
    records.putFile(name, { ...row, delivery: message.id });
    if (text !== undefined) keepText(workspace, name, text);

    const context = deps.messageContext();
    const from = senderOf(records, message)?.id ?? message.from;
    if (refusal)
      failDelivery(
        context,
        { ...newDelivery(context, { ...message, from, body: '' }, message.to ?? ''), refused: true },
        refusal,
      );
    else acceptMessage(context, message);
    deps.log(refusal ? 'warn' : 'info', 'delivery', `Took in ${oneLine(name)}${refusal ? `: ${refusal}` : ''}`);
    if (vouched && deps.ledger.store()) attempt(() => dropVoucher(workspace, bytes));
  }

  /** More has been written to a file. False if no message was made of its first part. */
  #extend(file: string, { headline, body }: ParsedMessage): boolean {
    const context = this.deps.messageContext();
    const { records } = this.deps;
    const live = this.#deliveriesOf(file).filter(({ state }) => state !== 'failed');
    const isTold = (recipient: string | undefined): boolean =>
      live.some((other) => other.type === 'addition' && other.recipient === recipient && other.state !== 'delivered');

    for (const delivery of live.filter(({ type }) => type !== 'addition')) {
      const { id, from, to, recipient, state } = delivery;
      if (state === 'queued' || state === 'held' || delivery.unread) {
        records.putDelivery({ ...delivery, inline: inlineOf(body), headline });
      } else if (!isTold(recipient)) {
        const news = `Message ${id} was still being written, and has more in it now`;
        const addition = { id, file, from, type: 'addition', headline: news, body, vouched: false };
        records.putDelivery({ ...newDelivery(context, addition, to), recipient, inline: undefined });
      }
    }
    return live.length > 0;
  }
}
