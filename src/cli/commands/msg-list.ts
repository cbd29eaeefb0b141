// Lists messages from the ledger and the folder themselves, so that it needs no owner.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { templateOf } from '../../core/messages/address.ts';
import { holdWords } from '../../core/messages/outbox.ts';
import { ago, oneLine } from '../../core/text.ts';
import { iso, messageView, type MessageView } from '../../core/views/snapshot.ts';
import { readArchive } from '../../storage/archive.ts';
import { isMessageName, ledgerPath } from '../../storage/ledger-file.ts';
import type { KnownFile } from '../../storage/ledger-format.ts';
import { readLedger } from '../../storage/ledger-reader.ts';
import { parseMessage } from '../../storage/message-file.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { skimText } from '../../system/encoding.ts';
import { attempt, listDirectory, lstatOf, readBounded, refuseLinks, stampOf, statOf } from '../../system/files.ts';
import { printJson, untilInterrupted } from '../session.ts';
import { table } from '../views/table.ts';

const TABLE_LIMIT = 50;
const FOLLOW_MS = 250;

export interface ListOptions {
  type?: string;
  agent?: string;
  mesh?: string;
  failed?: boolean;
  archived?: boolean;
  limit?: number;
  follow?: boolean;
  json?: boolean;
}

/** Describes a file that has no delivery, because it is history or has not been taken in yet. */
function fileView(workspace: Workspace, file: string, isHistory: boolean): MessageView {
  const path = join(workspace.messages, file);
  const parsed = attempt(() => parseMessage(skimText(readBounded(path, 16 * 1024 * 1024) ?? Buffer.alloc(0))));
  const { alias = file, from = '', to = '', type = '', headline = '' } = parsed ?? {};
  const delivery = isHistory
    ? ({ delivery: 'history', reason: 'It was here before the ledger, or a checkout or a backup brought it.' } as const)
    : ({ delivery: 'queued', reason: null } as const);
  return { id: alias, from, to, type, ...delivery, at: iso(lstatOf(path)?.mtimeMs ?? 0), headline, file };
}

function readAll(workspace: Workspace, options: ListOptions): MessageView[] {
  refuseLinks(workspace.root, workspace.messages);
  const records = statOf(ledgerPath(workspace)) && readLedger(workspace).records;
  const deliveries = [...(options.archived ? readArchive(workspace) : []), ...(records?.deliveries() ?? [])];
  const hasNoDelivery = (known: KnownFile | undefined): boolean => known?.hash === undefined || known.history === true;
  const files = listDirectory(workspace.messages).filter(
    (file) => isMessageName(file) && hasNoDelivery(records?.files.get(file)),
  );
  const all = [
    ...deliveries.map(messageView),
    ...files.map((file) => fileView(workspace, file, records?.files.has(file) ?? true)),
  ];

  const involves = (view: MessageView, test: (mesh: string, name: string) => boolean): boolean =>
    [view.from, view.to].some((id) => test(id.split('/')[0] ?? '', id.split('/')[1] ?? ''));
  const { type, agent, mesh: wanted, failed } = options;
  return all
    .filter((view) => (!type || view.type === type) && (!failed || view.delivery === 'failed'))
    .filter((view) => !wanted || involves(view, (mesh) => [mesh, templateOf(mesh)].includes(wanted)))
    .filter(
      (view) =>
        !agent ||
        involves(view, (mesh, name) => [name || mesh, `${mesh}/${name}`, `${templateOf(mesh)}/${name}`].includes(agent)),
    )
    .sort((a, b) => a.at.localeCompare(b.at));
}

const deliveryWords = ({ delivery, reason }: MessageView): string =>
  reason && delivery !== 'history' ? `${delivery}: ${holdWords(reason)}` : delivery;

async function follow(workspace: Workspace, options: ListOptions): Promise<void> {
  const { signal } = untilInterrupted();
  let printed: Map<string, string> | undefined;
  for (let stamp = ''; !signal.aborted; await delay(FOLLOW_MS)) {
    const current = [ledgerPath(workspace), workspace.messages].map((path) => stampOf(statOf(path))).join();
    if (current === stamp) continue;
    stamp = current;
    const all = readAll(workspace, options);
    const changed = printed
      ? all.filter((view) => printed?.get(view.id + view.file) !== deliveryWords(view))
      : all.slice(-(options.limit ?? TABLE_LIMIT));
    printed = new Map(all.map((view) => [view.id + view.file, deliveryWords(view)]));
    for (const view of changed) {
      const line = `${view.id} ${view.type} ${view.from} → ${view.to} [${deliveryWords(view)}] ${view.headline}`;
      console.log(options.json ? JSON.stringify(view) : oneLine(line, 800));
    }
  }
}

export async function list(workspace: Workspace, options: ListOptions): Promise<void> {
  if (options.follow) return follow(workspace, options);
  const views = readAll(workspace, options).slice(-(options.limit ?? (options.json ? Infinity : TABLE_LIMIT)));
  if (options.json) return printJson(views);
  const rows = views.map((view) => [
    view.id,
    ago(Date.now() - Date.parse(view.at)),
    view.type,
    view.from,
    view.to,
    deliveryWords(view),
    oneLine(view.headline, 60),
  ]);
  console.log(rows.length > 0 ? table(['Id', 'When', 'Type', 'From', 'To', 'Delivery', 'Headline'], [rows]) : 'No messages.');
}
