// Finds what the work to be landed changes of the person's git hooks, and of all that those run.
import { basename, dirname, relative } from 'node:path';
import { hookReachOf, reachedPartOf } from '../core/landing/hook-reach.ts';
import { type LandingPlan, listed, type PlannedCommit } from '../core/landing/plan.ts';
import type { Checkout } from '../git/checkout.ts';
import { textsAt } from '../git/comparing.ts';
import { entriesOfTree } from '../git/trees.ts';

export async function hooksMet(
  checkout: Checkout,
  head: string,
  commits: readonly PlannedCommit[],
): Promise<Pick<LandingPlan, 'hooks' | 'hookChanges' | 'warnings'>> {
  const { repository } = checkout;
  const { folder, scripts } = await checkout.hooks();
  const changed = commits.flatMap(({ files }) => files);
  const tracked = relative(checkout.folder, basename(folder) === '_' ? dirname(folder) : folder);
  const ownHooks = [...new Set(changed.filter((path) => path.startsWith(`${tracked}/`)))];
  const warning = `This work changes your git hooks: ${listed(ownHooks)}. The landing runs them as they are now, and git runs the new ones from then on.`;
  const found = { hooks: scripts.map(({ name }) => name), warnings: ownHooks.length > 0 ? [warning] : [] };
  if (scripts.length === 0) return { ...found, hookChanges: [] };

  const paths = [...new Set([...(await entriesOfTree(repository.git, head)).keys(), ...changed])];
  const hookTexts = scripts.map(({ text }) => text);
  let reach = hookReachOf(hookTexts, paths);
  for (let known = -1; known < reach.words.size + reach.files.size;) {
    const { words, files } = reach;
    known = words.size + files.size;
    const texts = await textsAt(repository, head, [...files]);
    reach = hookReachOf([...hookTexts, ...Array.from(texts, ([path, text]) => reachedPartOf(path, text, words))], paths);
  }
  const hookChanges: LandingPlan['hookChanges'] = [];
  for (const { id, work, files } of commits) {
    const reached = files.filter((path) => reach.files.has(path));
    const [before, after] = [await textsAt(repository, work.base, reached), await textsAt(repository, work.commit, reached)];
    const partOf = (texts: typeof before, path: string): string => reachedPartOf(path, texts.get(path), reach.words);
    // A file that is too large to be read counts as changed.
    const differs = (path: string): boolean => after.get(path) === undefined || partOf(before, path) !== partOf(after, path);
    hookChanges.push(...reached.filter(differs).map((path) => ({ id, path })));
  }
  return { ...found, hookChanges };
}
