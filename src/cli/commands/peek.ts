import { resolveOne } from '../../core/messages/address.ts';
import { peekText } from '../../core/views/peek.ts';
import { markReadByPerson } from '../caller.ts';
import { addressOf, ask, freshState, printJson } from '../session.ts';

export async function run(mesh: string, name: string | undefined, { json = false }): Promise<void> {
  const agent = resolveOne((await freshState()).agents, addressOf(mesh, name));
  const peek = await ask((client) => client.call('peek', { target: agent.id }));
  if (json) printJson({ id: agent.id, ...peek });
  else console.log(peekText(agent, peek));
  await markReadByPerson(agent);
}
