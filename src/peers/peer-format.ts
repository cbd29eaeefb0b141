// What supervisors say to each other through Redis. Whoever can reach that Redis can write it, so all of it is checked.
import * as z from 'zod';
import { REASONS, STATES } from '../core/agent/states.ts';
import type { AgentView } from '../core/views/snapshot.ts';
import { HOST_NAME } from '../storage/config-format.ts';

export const PEER_VERSION = 1;

const v = z.literal(PEER_VERSION);
const text = z.string().max(1000);
const time = z.iso.datetime();
const state = z.enum(STATES);
// A later release may know more reasons.
const reason = z.enum(REASONS);

/** Parsing drops all else, so that paths and process ids stay on their own machine. */
const sharedAgentSchema = z.object({
  mesh: text,
  name: text,
  cli: text,
  spawned: z.boolean(),
  enlisted: z.boolean(),
  state,
  reason: reason.nullable().catch(null),
  since: time,
  lastActivity: time,
  currentTask: text.nullable(),
  taskHeadline: text.nullable(),
  episode: text.optional(),
  template: text.optional(),
  distractionCount: z.number(),
  sessionName: text,
  pane: text,
  model: text.nullable(),
  awaits: z.array(text),
  queued: z.number(),
  held: text.nullable(),
  transitions: z.array(
    z.object({ from: state.nullable(), to: state, at: time, reason: reason.optional().catch(undefined), note: text.optional() }),
  ),
});
type SharedAgent = z.infer<typeof sharedAgentSchema>;

const shared = new WeakMap<AgentView, SharedAgent | undefined>();

/** The result is cached, because it is asked for each second, and most agents are the same object as the second before. */
export function sharedPartOf(agent: AgentView): SharedAgent | undefined {
  if (!shared.has(agent)) shared.set(agent, sharedAgentSchema.safeParse(agent).data);
  return shared.get(agent);
}

export const fleetSchema = z.object({ v, agents: z.array(sharedAgentSchema).max(5000) });

/** `at` is by Redis's clock, so that no two machines' clocks are compared. */
export const presenceSchema = z.object({ v, at: z.number(), instance: text, revision: text, accepts: z.boolean() });
export type Presence = z.infer<typeof presenceSchema>;

export function remoteView(host: string, agent: SharedAgent): AgentView {
  const mesh = `${host}:${agent.mesh}`;
  const unshared = {
    log: null,
    socket: '',
    hasPane: false,
    pid: null,
    doing: null,
    context: null,
    detail: null,
    lastAnswer: null,
  };
  const template = agent.template && `${host}:${agent.template}`;
  return { ...agent, ...unshared, template, id: `${mesh}/${agent.name}`, mesh, host };
}

const envelope = z.object({ v, id: z.string().max(120), host: z.string().regex(HOST_NAME) });

export const envelopeSchema = z.discriminatedUnion('kind', [
  envelope.extend({
    kind: z.literal('message'),
    message: z.object({
      id: z.string().regex(/^[A-Za-z0-9][\w-]{0,59}$/),
      from: text,
      to: text,
      type: text,
      status: text.optional(),
      inReplyTo: text.optional(),
      confidence: z.number().optional(),
      headline: text,
      body: z.string(),
      vouched: z.boolean(),
      hops: z.number().optional(),
    }),
  }),
  envelope.extend({ kind: z.literal('receipt'), state: z.enum(['delivered', 'unconfirmed', 'failed']), reason: text.optional() }),
  envelope.extend({
    kind: z.literal('act'),
    action: text,
    target: text,
    confirmed: z.boolean(),
    episode: text.optional(),
  }),
  envelope.extend({
    kind: z.literal('outcome'),
    outcomes: z.array(z.object({ id: text, ok: z.boolean(), text: z.string() })),
    confirm: z.string().optional(),
  }),
]);
export type Envelope = z.infer<typeof envelopeSchema>;

/** An envelope without the version and the host, which are added when it is sent. */
export type Content = Envelope extends infer Each ? (Each extends Envelope ? Omit<Each, 'v' | 'host'> : never) : never;
