import type { ServerResponse } from 'node:http';
import { deltaBetween } from '../core/views/snapshot-delta.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { BEAT_MS, type Service } from './service.ts';

/** Changes come in bursts, and a client only needs the latest snapshot. Each costs it more the more agents there are. */
const gapMs = ({ agents }: Snapshot): number => Math.max(100, agents.length * 2);

/** A line whenever the snapshot differs. A client that does not read is sent nothing more until it does. */
export function streamSnapshots(service: Service, response: ServerResponse, asDeltas: boolean): void {
  let sent: Snapshot | undefined;
  let timer: NodeJS.Timeout | undefined;
  let again = false;
  const send = (): void => {
    again = timer !== undefined || response.writableNeedDrain;
    if (again) return;
    const snapshot = service.snapshot();
    const news = sent ? deltaBetween(sent, snapshot) : snapshot;
    if (news) response.write(`${JSON.stringify(asDeltas ? news : snapshot)}\n`);
    sent = snapshot;
    timer = setTimeout(() => {
      timer = undefined;
      if (again) send();
    }, gapMs(snapshot));
  };
  const unsubscribe = service.subscribe(send);
  response.writeHead(200, { 'content-type': 'application/x-ndjson' }).on('drain', send);
  const beat = asDeltas ? setInterval(() => response.writableNeedDrain || response.write('\n'), BEAT_MS) : undefined;
  response.on('close', () => (unsubscribe(), clearTimeout(timer), clearInterval(beat)));
  send();
}
