import { relative } from 'node:path';
import { writeStarter } from '../../spawning/starter.ts';
import { workspaceHere } from '../session.ts';

export function run(mesh: string): void {
  for (const path of writeStarter(workspaceHere(), mesh)) console.log(`Wrote ${relative(process.cwd(), path)}`);
  console.log(`\nStart it with: tx spawn ${mesh} --init "what to build"`);
}
