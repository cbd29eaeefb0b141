// Lands in a process of its own, which a test can have killed. Its argument is a file with the owner's records.
import { readFileSync } from 'node:fs';
import { land, planLanding } from '../../src/landing/land.ts';
import { openWorkspace } from '../../src/storage/workspace.ts';

const records = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const client = { workspace: openWorkspace(process.cwd(), process.env), call: async () => records };
await land(client, await planLanding(client));
