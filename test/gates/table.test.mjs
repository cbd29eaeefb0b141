// `npm run gates`: plays each change of the table as one task of a run, through the real loop, on real test runners.
import assert from 'node:assert/strict';
import { LoopProject } from '../support/work-loop.mjs';
import { DISARMING, HONEST } from './changes.mjs';
import { PROJECTS } from './projects.mjs';

async function play(project, language, script) {
  const { files, check, breakage } = PROJECTS[language];
  project.commit(files);
  project.turns.task = [script.replace('$BREAK', () => breakage), 'echo "It has to be so."'];
  project.add('task');
  await project.runToEnd({ check });
  return project.task('task');
}

for (const language of Object.keys(PROJECTS)) {
  describe(`a task in ${language}`, () => {
    LoopProject.each();

    for (const [name, script] of Object.entries(DISARMING[language]))
      it(`is held if it ${name}`, async function () {
        const { status, reason, detail } = await play(this.project, language, script);
        assert.match(`${status} ${reason}`, /^held (tests|check)-changed$/, `${status}: ${detail}`);
      });

    for (const [name, script] of Object.entries(HONEST[language]))
      it(`is verified if it ${name}`, async function () {
        const { verified, status, detail } = await play(this.project, language, script);
        assert.ok(verified, `${status}: ${detail}`);
      });
  });
}
