// What a person can ask about a backlog file, and what they are told.
import type { Remark } from '../backlog/item.ts';
import type { ItemKind } from '../backlog/origin.ts';
import type { Format } from '../backlog/reading.ts';
import type { TaskSettings } from './requests.ts';
import type { TaskStatus } from './task.ts';

export interface BacklogText {
  /** The file's path from the workspace's root. */
  file: string;
  text: string;
}

export interface AddFileRequest extends BacklogText, TaskSettings {
  items?: ItemKind;
  /** With this, only the item on that line is added. */
  line?: number;
  dryRun?: boolean;
}

/** What has become of one item of a backlog file, or of a task whose item has gone. */
export interface AddedFromFile {
  id: string | null;
  line: number | null;
  headline: string;
  outcome: 'added' | 'changed' | 'requeued' | 'known' | 'removed' | 'ticked' | 'dropped' | 'optional' | 'unlisted';
  status: TaskStatus | null;
  after: string[];
  /** Whether its item has been edited too late for its task. */
  isOutdated: boolean;
}

export interface FileResult {
  items: AddedFromFile[];
  remarks: Remark[];
  format: Format;
}
