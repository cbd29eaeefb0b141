// Opens a task that another program has given to an agent in its own way.
import type { Agent } from '../agent/agent.ts';
import { asEnlisted, withTaskRenamed } from '../agent/transitions/work.ts';
import { UserError } from '../errors.ts';
import { PERSON } from '../messages/address.ts';
import { isPending, USABLE_ID } from '../messages/message.ts';
import { newDelivery } from '../messages/queueing.ts';
import { oneLine } from '../text.ts';
import { markArrived } from './protocol.ts';
import { defaultCheckFor, openTaskOf, taskFieldsOf } from './queueing.ts';
import { newTask } from './step.ts';
import { isOpen, type TaskContext } from './task.ts';

/** Nothing is typed until a nudge or a reset. */
export function declareTask(context: TaskContext, agent: Agent, id: string, text: string): void {
  const { records, now } = context;
  const headline = oneLine(text, 120);
  if (!USABLE_ID.test(id))
    throw new UserError(
      'usage',
      `${JSON.stringify(id.slice(0, 50))} cannot name a task.`,
      'Use up to 40 letters, digits, "-" and "_".',
    );
  if (agent.task?.id === id) {
    const task = openTaskOf(records, agent);
    if (task) records.putTask({ ...task, headline });
    records.putAgent(withTaskRenamed(agent, headline));
    return;
  }
  if (agent.ended) throw new UserError('refused', `${agent.id} is not running.`);
  const open = agent.task?.id ?? records.pendingFor(agent.id).find(({ opensTask, state }) => opensTask && state === 'sent')?.id;
  if (open !== undefined) throw new UserError('refused', `${agent.id} has task ${open} open.`, 'Clear that first.');
  const known = records.delivery(id);
  if (
    (known && (isPending(known) || known.state === 'failed' || known.unread)) ||
    records.tasks().some((task) => task.id === id && isOpen(task))
  )
    throw new UserError('refused', `The id ${id} is in use.`, 'Give this task another.');
  const message = { id, from: PERSON, type: 'task', headline, body: oneLine(text, 700), vouched: true };
  records.putAgent(asEnlisted(agent));
  const delivery = { ...newDelivery(context, message, agent.id), id, recipient: agent.id, opensTask: true };
  records.putTask(newTask({ ...taskFieldsOf(records, delivery, text), check: defaultCheckFor(context, agent.id) }, now));
  markArrived(records, delivery, 'unconfirmed', now);
}
