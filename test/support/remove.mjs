import { rmSync } from 'node:fs';
import { until } from './until.mjs';

/**
 * Removes a folder in which programs that are on their way out may still write.
 * `rmSync`'s own retries would not do: they repeat the last `rmdir`, and never see a file that came after the listing.
 */
export function remove(folder) {
  let failure;
  const removed = () => {
    try {
      rmSync(folder, { recursive: true, force: true });
      return true;
    } catch (error) {
      failure = error;
      return false;
    }
  };
  return until(removed, () => `${folder} to be removed: ${failure}`);
}
