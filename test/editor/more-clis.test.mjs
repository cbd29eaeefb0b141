import { existsSync } from 'node:fs';
import { join } from 'node:path';
import copilot from '../rig/clis/copilot.mjs';
import gemini from '../rig/clis/gemini.mjs';
import opencode from '../rig/clis/opencode.mjs';
import { HABITS } from '../rig/habits.mjs';
import { closeEach, openOn } from '../support/editor.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

const MORE = [copilot, gemini, opencode];

describe('Copilot CLI, Gemini CLI and OpenCode in the editor', () => {
  World.each({ real: MORE });
  closeEach();

  it('have their permission prompts answered from Needs You', async function () {
    const { world } = this;
    for (const cli of MORE) {
      world.stage.model.plan(`Mark it, ${cli.name}`, [{ run: `touch ${cli.name}.txt` }, { say: 'It is marked.' }]);
      const pane = await world.stage.agent(cli, `my-${cli.name}`);
      await pane.submit(`Mark it, ${cli.name}`);
      await pane.waitFor(HABITS[cli.name].dialog);
    }
    const editor = (this.editor = await openOn(world, { viewport: { width: 1400, height: 850 } }));
    await editor.widenSidebar(200);
    for (const [index, { name }] of MORE.entries()) {
      await editor.needs(...MORE.slice(index).map((cli) => `touch ${cli.name}.txt`));
      await editor.clickRow(`touch ${name}.txt`);
      const yes = editor.choice(name === 'copilot' ? '1. Yes' : 'Allow once');
      await yes.waitFor();
      await editor.shoot(`prompt of ${name}`);
      await yes.click();
      await until(() => existsSync(join(world.root, `${name}.txt`)), 'the approved command to run');
      await editor.row(name, /It is marked/);
    }
  });
});
