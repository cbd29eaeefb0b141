// Whatever an agent does to its worktree, under whichever settings, each text that it leaves there can be found afterwards.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { applyWork } from '../../../src/git/merging.ts';
import { Worktree } from '../../../src/git/worktree.ts';
import { GitProject } from '../../support/git-project.mjs';
import { seeded } from '../../support/seeded.mjs';

const SEEDS = Number(process.env.SEEDS ?? 16);
const STEPS = 9;

const SETTINGS = [
  'git config core.fileMode false',
  'git config core.ignoreCase true',
  'git config core.ignoreStat true',
  'git config core.symlinks false',
  'git config core.autocrlf true',
  'git config core.logAllRefUpdates false',
  'git config status.showUntrackedFiles no',
  'git config submodule.recurse true',
  'git config diff.ignoreSubmodules all',
  'git sparse-checkout set src',
  'echo "*.md" > ~/ignored; git config core.excludesFile ~/ignored',
  'echo "* text=auto eol=crlf" >> .git/info/attributes',
  'echo "*.txt binary" >> .git/info/attributes',
  'echo "*.js -diff ident" >> .git/info/attributes',
  'git config filter.strip.clean "sed /mark/d"; echo "*.js filter=strip" >> .git/info/attributes',
];
const FOLDERS = ['.', 'src', 'docs', 'new/deep', 'build', 'src/build', 'a b'];
const NAMES = ['a.txt', 'b.js', 'notes.md', 'out.log', 'é.txt'];
const TRACKED = ['a.txt', 'src/a.txt', 'src/b.js', 'lock.txt'];

/** `mark` is a text that no other step writes. A step may fail, as an agent's do. */
const MOVES = [
  ({ file, mark }) => `mkdir -p "$(dirname '${file}')"; echo ${mark} >> '${file}'`,
  ({ file, mark }) => `mkdir -p "$(dirname '${file}')"; echo ${mark} > '${file}'`,
  ({ tracked, mark }) => `echo ${mark} >> ${tracked}`,
  ({ tracked, mark }) => `git update-index --assume-unchanged ${tracked}; echo ${mark} >> ${tracked}`,
  ({ tracked, mark }) => `git update-index --skip-worktree ${tracked}; echo ${mark} >> ${tracked}`,
  ({ tracked, file }) => `mv ${tracked} '${file}'`,
  ({ tracked }) => `rm ${tracked}`,
  ({ tracked }) => `chmod +x ${tracked}`,
  ({ mark }) => `mv src ${mark.toUpperCase()}`,
  ({ file, mark }) => `ln -s ${mark} '${file}'`,
  () => 'git add -A; git commit -qm Mine',
  () => 'git add -Af',
  ({ folder, mark }) => `git init -q '${folder}/in'; cd '${folder}/in'; echo ${mark} > x; git add x; git commit -qm In`,
  ({ mark }) => `echo ${mark} > lib/${mark.length}.txt`,
  ({ mark }) =>
    `git checkout -q --detach && echo ${mark} > left && git add left && git commit -qm Left left && git checkout -q - && echo ${mark} >> ~/left`,
];

const marksIn = (text) => new Set(text.match(/mark-\d+-end/g));
/** It prints every file and link below a folder. */
const PRINT_ALL = 'find . -name .git -prune -o -type f -exec cat {} + -o -type l -printf "%l\\n"';

describe('whatever an agent does', () => {
  GitProject.each();

  for (let seed = 1; seed <= SEEDS; seed += 1)
    it(`loses nothing that it wrote, with seed ${seed}`, async function () {
      const { project } = this;
      const random = seeded(seed);
      const pick = (list) => list[Math.floor(random() * list.length)];
      project.commit({
        ...Object.fromEntries(TRACKED.map((path) => [path, `${path}\n1\n2\n3\n`])),
        '.gitignore': 'build/\n*.log\n',
      });
      project.addSubmodule();
      const settings = SETTINGS.filter(() => random() < 0.25);
      project.sh(['touch ~/left', ...settings].join('\n'));
      const setup = pick([
        undefined,
        'mkdir docs; echo made > docs/a.txt; sed -i 1s/.*/made/ lock.txt; git submodule update -q --init',
      ]);
      const other = await project.work(await project.worktree('other'), 'echo other > other.c');
      const worktree = await project.worktree('a', { setup });

      const steps = Array.from({ length: STEPS }, (_, step) => {
        const folder = pick(FOLDERS);
        return `(${pick(MOVES)({ folder, file: `${folder}/${pick(NAMES)}`, tracked: pick(TRACKED), mark: `mark-${step}-end` })}) || true`;
      });
      const story = [...settings, `# set-up: ${setup}`, ...steps].join('\n');
      const first = await project.work(worktree, steps.slice(0, 4).join('\n'));
      const work = await project.work(worktree, [...steps.slice(4), 'echo mark-99-end > last.c'].join('\n'));
      const written = marksIn(project.sh(`${PRINT_ALL}; cat ~/left`, worktree.folder));

      const options = { onto: other.commit, message: 'Work', scratch: join(project.home, 'scratch') };
      const merged = await applyWork(worktree.repository, work, options);
      const stranded = work.stranded.map(({ path }) => project.sh(PRINT_ALL, join(worktree.folder, path)));
      await Worktree.discard(worktree.repository, worktree.folder);
      project.sh(`git branch night ${merged.commit}; git clone -q -b night . ~/clone`);
      const clone = join(project.home, 'clone');
      const kept = join(project.workspace.private, 'kept');
      const branches = [...first.leftBehind, ...work.leftBehind].map((branch) =>
        project.sh(`git grep -ah mark ${branch} || true`),
      );
      const found = marksIn(
        [project.sh(PRINT_ALL, clone), existsSync(kept) && project.sh(PRINT_ALL, kept), ...stranded, ...branches].join(),
      );
      assert.deepEqual(
        [...written].filter((mark) => !found.has(mark)),
        [],
        story,
      );

      assert.deepEqual(merged.conflicts, [], story);
      assert.equal(project.sh('cat *.c', clone), 'mark-99-end\nother', story);
      // What the check has passed on in a fresh worktree is what a clone gets, apart from the ends of lines.
      const fresh = await Worktree.add(worktree.repository, join(project.home, 'fresh'), merged.commit);
      project.sh(`diff -r --no-dereference --strip-trailing-cr -x .git '${fresh.folder}' . >&2`, clone);
      assert.equal(project.sh('git ls-files --stage | grep ^160000 | cut -f2', clone), 'lib', story);
    });
});
