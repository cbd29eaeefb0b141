// A trial is a check that an agent has asked for, with `tx check`. It judges nothing, and costs no attempt.
import type { Agent } from '../agent/agent.ts';
import { SUPERVISOR } from '../messages/address.ts';
import { type Message, withState } from '../messages/message.ts';
import { newDelivery } from '../messages/queueing.ts';
import { mayRun } from './checks.ts';
import { isIn, type Task, type TaskContext } from './task.ts';

/** One trial answers all the requests that wait, of which this many are remembered. */
const WAITING_LIMIT = 10;

export const wantsTrial = (task: Task): boolean => task.trials !== undefined && isIn(task, 'working', 'verifying', 'reviewing');

/** A reviewer has the check of the task that it reviews run. */
export function requestTrial(context: TaskContext, message: Message, sender: Agent | undefined): void {
  const { records, now } = context;
  const own = records.task(sender?.task?.id ?? '');
  const task = own && !own.check && sender?.launch?.bounds ? records.task(own.parent ?? '') : own;
  const receipt = { ...newDelivery(context, message, SUPERVISOR), recipient: SUPERVISOR };
  if (!task?.check) return records.putDelivery(withState(receipt, 'discarded', now, 'You have no open task that has a check.'));
  if (task.owner.kind !== 'run' && !mayRun(records, task))
    return records.putDelivery(withState(receipt, 'discarded', now, 'The user has not approved the check of your task.'));
  records.putDelivery(withState(receipt, 'delivered', now, 'its check is run'));
  records.putTask({ ...task, trials: [...(task.trials ?? []), message.id].slice(-WAITING_LIMIT) });
}
