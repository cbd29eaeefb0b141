import { messageOf } from '../core/errors.ts';
import type { Ledger } from '../storage/ledger.ts';
import type { Workspace } from '../storage/workspace.ts';
import type { Problems } from './problems.ts';

export interface OwnedLedgerDeps {
  workspace: Workspace;
  file: Ledger;
  problems: Problems;
  mayAct: () => boolean;
}

/** Writes the ledger only while this process is the owner, and turns a disk that refuses into a problem for the person. */
export class OwnedLedger {
  constructor(private readonly deps: OwnedLedgerDeps) {
    const { setAside } = deps.file;
    if (setAside === undefined) return;
    deps.problems.report(
      'state-manager',
      `The ledger was corrupt. It was set aside as ${setAside}, and rebuilt from what could be read; check your agents' tasks.`,
    );
  }

  /** Returns false if the changes were not stored, in which case nothing may be done that depends on them. */
  store(options?: { durable: boolean }): boolean {
    const { workspace, file, problems, mayAct } = this.deps;
    if (!mayAct()) return false;
    try {
      file.store(options);
      problems.set('ledger', 'state-manager', undefined);
      return true;
    } catch (error) {
      const cause = messageOf(error).split(',')[0];
      problems.set(
        'ledger',
        'state-manager',
        `The ledger in ${workspace.private} cannot be written (${cause}). Nothing is typed until it can; free some space or check the permissions.`,
      );
      return false;
    }
  }

  /** Resolves once nothing is being written in the background. The ledger can still be stored afterwards. */
  close(): Promise<void> {
    return this.deps.file.close();
  }
}
