// Streams the owner's snapshots to a client that watches.
import type { ServerResponse } from 'node:http';
import { deltaBetween } from '../core/views/snapshot-delta.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { HEARTBEAT_MS, type Service } from './service.ts';

/** Changes come in bursts, and a client only needs the latest snapshot. Each snapshot costs the client more the more agents there are. */
const gapMs = ({ agents }: Snapshot): number => Math.max(100, agents.length * 2);

/** Sends a line whenever the snapshot differs. A client that does not read is sent nothing more until it does. */
export function streamSnapshots(service: Service, response: ServerResponse): void {
  let sent: Snapshot | undefined;
  let timer: NodeJS.Timeout | undefined;
  let again = false;
  const send = (): void => {
    again = timer !== undefined || response.writableNeedDrain;
    if (again) return;
    const snapshot = service.snapshot();
    const update = sent ? deltaBetween(sent, snapshot) : snapshot;
    if (update) response.write(`${JSON.stringify(update)}\n`);
    sent = snapshot;
    timer = setTimeout(() => {
      timer = undefined;
      if (again) send();
    }, gapMs(snapshot));
  };
  const unsubscribe = service.subscribe(send);
  response.writeHead(200, { 'content-type': 'application/x-ndjson' }).on('drain', send);
  const sendHeartbeat = (): void => {
    if (!response.writableNeedDrain) response.write('\n');
  };
  const heartbeat = setInterval(sendHeartbeat, HEARTBEAT_MS);
  response.on('close', () => {
    unsubscribe();
    clearTimeout(timer);
    clearInterval(heartbeat);
  });
  send();
}
