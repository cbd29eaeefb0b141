// Decides what a finished file is: a new message, more of one, one that we have already, or history.
import { join } from 'node:path';
import { type Delivery, type Message, unusedId, USABLE_ID, withState } from '../core/messages/message.ts';
import { inlineOf } from '../core/messages/prompts.ts';
import { acceptMessage, senderOf } from '../core/work/protocol.ts';
import { failDelivery, newDelivery } from '../core/messages/queueing.ts';
import { counted, oneLine } from '../core/text.ts';
import type { Tracked } from '../git/tracked-files.ts';
import { hasContent } from '../git/trees.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { ArchivedFingerprints, fingerprintsOf, wordsPrintOf } from '../storage/fingerprints.ts';
import { keepText, keptText, restoreText } from '../storage/kept-texts.ts';
import type { KnownFile } from '../storage/ledger-format.ts';
import type { ParsedMessage } from '../storage/message-file.ts';
import { dropVoucher, isVouched } from '../storage/outgoing.ts';
import { digest } from '../storage/workspace.ts';
import { attempt, writeAtomic } from '../system/files.ts';
import { type Arrival, isFromLongAgo, readArrival } from './arrival.ts';

/** A message's file moves to this folder when another message takes its name. The inbox does not look there. */
const REPLACED_FOLDER = 'replaced';
/** For a file that is edited again and again, only this many fingerprints are remembered, the earliest ones. */
const FINGERPRINT_LIMIT = 12;

const SKIP_REASON_TEXTS = {
  history: 'came from a checkout or a backup',
  repeat: 'repeated a message that had been taken in before',
  edited: 'had the id and time of a message that tx had sent, with other words',
};
type SkipReason = keyof typeof SKIP_REASON_TEXTS;

type FileRow = KnownFile & { fingerprints: string[] };

function rowOf({ name, stats, bytes, text, parsed }: Arrival): FileRow {
  return {
    size: bytes.length,
    hash: digest(bytes, 16),
    words: text !== undefined && parsed ? wordsPrintOf(parsed) : undefined,
    fingerprints: text === undefined ? [] : fingerprintsOf(name, stats, text, parsed),
  };
}

const mergedFingerprints = (known: KnownFile, row: FileRow): string[] =>
  [...new Set([...(known.fingerprints ?? []), ...row.fingerprints])].slice(0, FINGERPRINT_LIMIT);

export type IntakeDeps = Pick<Runtime, 'workspace' | 'log' | 'problems' | 'records' | 'ledger' | 'secrets' | 'messageContext'>;

export class Intake {
  readonly #archived: ArchivedFingerprints;
  readonly #skippedFiles = new Map<SkipReason, string[]>();

  constructor(private readonly deps: IntakeDeps) {
    this.#archived = new ArchivedFingerprints(deps.workspace);
  }

  take(written: Arrival, tracked: Tracked | undefined): void {
    const { records, workspace } = this.deps;
    const arrival = this.#withoutSecrets(written);
    const { name, bytes } = arrival;
    const known = records.files.get(name);
    if (known && known.hash === undefined) return;
    const row = rowOf(arrival);
    const isSameMessage = known !== undefined && this.#updateIfSameMessage(arrival, known, row);
    if (isSameMessage) return;

    const vouched = isVouched(workspace, bytes);
    const objectId = tracked?.get(name);
    // An agent can write a new message over a file that git tracks.
    const isCheckedOut = objectId !== undefined && (!known || hasContent(objectId, bytes));
    const isHistory = !vouched && (isCheckedOut || isFromLongAgo(arrival));
    const skipReason = this.#repeatReason(arrival, row) ?? (isHistory ? 'history' : undefined);
    if (known) this.#moveEarlierMessage(name, known);
    if (skipReason === undefined) {
      this.#accept(arrival, row, vouched);
      return;
    }
    records.putFile(name, skipReason === 'history' ? { ...row, history: true } : row);
    this.#skip(arrival, skipReason);
  }

  /** Tells the person of the files that were not delivered, with one notice for each cause. */
  report(): void {
    for (const [skipReason, names] of this.#skippedFiles) {
      const which = `${counted(names.length, 'message file')} (${oneLine(names.slice(0, 3).join(', '), 200)}${names.length > 3 ? ', …' : ''})`;
      this.deps.problems.report(
        'delivery',
        `Not delivered: ${which} ${SKIP_REASON_TEXTS[skipReason]}. To send such a text anew, use "tx msg".`,
      );
    }
    this.#skippedFiles.clear();
  }

  /** An agent may quote a copied file. Its message is the source of reports, commits and webhooks, so the file itself is changed. */
  #withoutSecrets(arrival: Arrival): Arrival {
    const { workspace, secrets } = this.deps;
    const { name, text, bytes, parsed } = arrival;
    if (text === undefined || secrets.hide(text) === text || isVouched(workspace, bytes)) return arrival;
    attempt(() => writeAtomic(join(workspace.messages, name), secrets.hide(text)));
    const rewritten = readArrival(workspace.messages, name, Infinity);
    return rewritten?.text === secrets.hide(text)
      ? rewritten
      : { ...arrival, text: secrets.hide(text), parsed: secrets.hideIn(parsed) };
  }

  #skip({ name, parsed }: Arrival, skipReason: SkipReason): void {
    // A plain copy of what `tx` wrote cannot have been meant as a message.
    if (skipReason === 'repeat' && parsed?.whole) {
      this.deps.log('info', 'delivery', `${oneLine(name)} is a copy of a message.`);
      return;
    }
    const names = this.#skippedFiles.get(skipReason) ?? [];
    names.push(name);
    this.#skippedFiles.set(skipReason, names);
  }

  #hasFailed({ delivery }: KnownFile): boolean {
    return delivery !== undefined && this.deps.records.delivery(delivery)?.state === 'failed';
  }

  /** Returns whether a known file still holds the same message, and if it does, records what has changed in it. */
  #updateIfSameMessage(arrival: Arrival, known: KnownFile, row: FileRow): boolean {
    const { records, workspace } = this.deps;
    const { name, bytes, text, parsed, refusal } = arrival;
    const isUnchanged = known.hash === row.hash;
    const shared = row.fingerprints.filter((fingerprint) => known.fingerprints?.includes(fingerprint));
    const isReformatted = shared.length > 0 && shared[0] === row.fingerprints[0];
    // Agents edit the status of messages that they have dealt with. In a failed message, though, an edit mends the address.
    const hasSameWords = row.words !== undefined && row.words === known.words && !this.#hasFailed(known);
    const isSame = isUnchanged || isReformatted || hasSameWords || (!known.fingerprints && this.#looksAsDelivered(arrival));
    const hasGrown = !isSame && digest(bytes.subarray(0, known.size), 16) === known.hash;
    const isExtended = hasGrown && parsed !== undefined && !refusal && this.#extendMessage(name, parsed);
    const isEdited = !isSame && !isExtended && parsed?.whole === true && shared.length > 0;
    if (!isSame && !isExtended && !isEdited) return false;

    if (isEdited) this.#skip(arrival, 'edited');
    // An earlier release kept neither fingerprints nor texts.
    if (text !== undefined && (isExtended || !known.fingerprints)) keepText(workspace, name, text);
    if (!isUnchanged || !known.fingerprints)
      records.putFile(name, { ...known, ...row, fingerprints: mergedFingerprints(known, row) });
    return true;
  }

  /** Compares a file with its deliveries. They alone tell what it held, if it changed before it had fingerprints. */
  #looksAsDelivered({ name, parsed }: Arrival): boolean {
    const isAlike = ({ alias, state }: Delivery): boolean => state !== 'failed' && alias !== undefined && alias === parsed?.alias;
    return this.#deliveriesOf(name).some(isAlike);
  }

  #repeatReason({ parsed }: Arrival, { fingerprints }: FileRow): SkipReason | undefined {
    const isTaken = (fingerprint: string): boolean => {
      const original = this.deps.records.fileWith(fingerprint);
      // The sender of a message that failed is told to send it again.
      return original ? parsed?.whole === true || !this.#hasFailed(original) : this.#archived.has(fingerprint);
    };
    const index = fingerprints.findIndex(isTaken);
    if (index < 0) return undefined;
    return index > 0 && parsed?.whole ? 'edited' : 'repeat';
  }

  #deliveriesOf(file: string): Delivery[] {
    return this.deps.records.deliveriesOf(file).filter(({ state }) => state !== 'discarded');
  }

  /** Moves the message that a file held before it was overwritten, so that whoever is pointed at it still finds its text. */
  #moveEarlierMessage(name: string, known: KnownFile): void {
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

  #accept({ name, bytes, text, parsed, refusal }: Arrival, row: FileRow, vouched: boolean): void {
    const { workspace, log, records, ledger, messageContext } = this.deps;
    const unreadable: ParsedMessage = { from: '', type: 'update', headline: oneLine(name), body: '', whole: false };
    const { whole: _whole, timestamp: _timestamp, ...fields } = parsed ?? unreadable;
    const wanted = parsed?.alias !== undefined && USABLE_ID.test(parsed.alias) ? parsed.alias : digest(name + row.hash, 8);
    const message: Message = { ...fields, id: unusedId(records, wanted), file: name, vouched };
    records.putFile(name, { ...row, delivery: message.id });
    if (text !== undefined) keepText(workspace, name, text);

    const context = messageContext();
    const from = senderOf(records, message)?.id ?? message.from;
    if (refusal) {
      const delivery = newDelivery(context, { ...message, from, body: '' }, message.to ?? '');
      failDelivery(context, { ...delivery, refused: true }, refusal);
    } else {
      acceptMessage(context, message);
    }
    log(refusal ? 'warn' : 'info', 'delivery', `Took in ${oneLine(name)}${refusal ? `: ${refusal}` : ''}`);
    if (!vouched) return;
    // The voucher is needed until the ledger has stored that the message was vouched for.
    const stored = ledger.store();
    if (stored) attempt(() => dropVoucher(workspace, bytes));
  }

  /** Passes on what has been added to a file. Returns false if no message was made of the file's first part. */
  #extendMessage(file: string, { headline, body }: ParsedMessage): boolean {
    const context = this.deps.messageContext();
    const { records } = this.deps;
    const live = this.#deliveriesOf(file).filter(({ state }) => state !== 'failed');
    const isAlreadyTold = (recipient: string | undefined): boolean =>
      live.some((other) => other.type === 'addition' && other.recipient === recipient && other.state !== 'delivered');

    for (const delivery of live.filter(({ type }) => type !== 'addition')) {
      const { id, from, to, recipient, state } = delivery;
      if (state === 'queued' || state === 'held' || delivery.unread) {
        records.putDelivery({ ...delivery, inline: inlineOf(body), headline });
      } else if (!isAlreadyTold(recipient)) {
        const notice = `Message ${id} was still being written, and has more in it now`;
        const addition = { id, file, from, type: 'addition', headline: notice, body, vouched: false };
        records.putDelivery({ ...newDelivery(context, addition, to), recipient, inline: undefined });
      }
    }
    return live.length > 0;
  }
}
