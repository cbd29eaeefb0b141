// Reads mesh and agent configs, in TX's format. Fields that we do not use are allowed, as TX's own configs have many.
import { join } from 'node:path';
import { UserError } from '../core/errors.ts';
import type { Mesh, MeshAgent } from '../core/mesh/mesh.ts';
import { isName } from '../core/messages/address.ts';
import { oneLine } from '../core/text.ts';
import { decodeText } from '../system/encoding.ts';
import { listDirectory, readBounded, refuseLinks } from '../system/files.ts';
import { describeIssue, type JsonFile, quoted, readJsonc } from './jsonc.ts';
import type { Workspace } from './workspace.ts';
import * as z from 'zod';

/** A briefing is one argument, and Linux limits those to 128 KB. */
const PROMPT_LIMIT_BYTES = 96 * 1024;
/** This is the most that `limits.live_agents` can allow. Each agent's files are read whenever the mesh is. */
const AGENT_LIMIT = 2000;
const NAME = '[A-Za-z0-9_][A-Za-z0-9_-]{0,47}';

const text = (description: string) => z.string().optional().meta({ description });

const members = (description: string) => z.array(z.string(), { error: 'must be a list of agent names' }).meta({ description });

function share(fallback: number, description: string) {
  const error = 'must be a number from 0 to 1';
  return z.number({ error }).min(0, { error }).max(1, { error }).default(fallback).meta({ description });
}

export const meshConfigSchema = z.looseObject({
  version: z.literal(1, { error: 'must be 1; a higher one needs a newer TX Squirrel' }).optional(),
  mesh: text("The mesh's name, which is also the file's."),
  description: text('What the mesh is for. Its agents are told.'),
  type: z
    .enum(['persistent', 'ephemeral'], { error: 'must be "persistent" or "ephemeral"' })
    .optional()
    .meta({ description: 'A persistent mesh has one instance, without an id in its name.' }),
  agents: z
    .array(
      z.string().regex(new RegExp(`^(${NAME}/){0,3}${NAME}$`), {
        error: 'must be "name" or "category/name", of letters, digits, - and _',
      }),
      {
        error: 'must be a list of agent names, such as ["writer", "reviewer"]',
      },
    )
    .min(1, { error: 'must name at least one agent' })
    .max(AGENT_LIMIT, { error: `must name at most ${AGENT_LIMIT} agents` })
    .meta({ description: 'Each is a folder under meshes/agents, as "name" or "category/name".' }),
  entry_point: text('The agent that gets a message addressed to the mesh. The default is the first.'),
  completion_agent: text('The agent whose report finishes the mesh.'),
  routing: z
    .record(z.string(), z.record(z.string(), z.record(z.string(), z.string())))
    .optional()
    .meta({ description: 'agent -> status -> destination (an agent, or "core") -> when to take that route' }),
  shared_worktree: z
    .boolean({ error: 'must be true or false, without quotes' })
    .optional()
    .meta({ description: 'With --worktree, all of its agents work in one worktree, and so see the same files.' }),
  coordinators: members('Agents that are coordinators from their first task on.').optional(),
  review_loop: z
    .strictObject({
      implementers: members('They do the work.').min(1, { error: 'must name at least one agent' }),
      validators: members('They check it.').min(1, { error: 'must name at least one agent' }),
      product_owner: text('It decides: proceed, defer or escalate. Without one, consensus is enough.'),
      confidence: share(0.75, 'How sure each implementer must be.'),
      consensus: share(0.9, 'How sure the validators must be, on average.'),
      max_rounds: z
        .int({ error: 'must be a whole number from 1 to 100' })
        .min(1)
        .max(100)
        .default(10)
        .meta({ description: 'Rounds, and tries of one agent in a round, before a person is asked.' }),
    })
    .optional()
    .meta({ description: 'A task for this mesh is implemented, validated and decided on, in rounds.' }),
});

export const cliNameSchema = z
  .string()
  .regex(/^\w[\w-]{0,31}$/, { error: 'must be the name of a CLI, as "tx spawn --help" lists them' })
  .optional()
  .meta({ description: 'A built-in CLI, or one that your user config defines.' });

export const agentConfigSchema = z.looseObject({
  version: meshConfigSchema.shape.version,
  name: text("The agent's name, which is also its folder's."),
  description: text('What the agent does.'),
  options: z
    .looseObject({
      cli: cliNameSchema,
      // It becomes an argument, so it must not be able to pass for an option.
      model: z
        .string()
        .regex(/^\w[\w.:/@[\]-]{0,99}$/, { error: 'must be the name of a model, such as "sonnet"' })
        .optional()
        .meta({
          description: "The model's name, as the CLI knows it.",
        }),
    })
    .optional(),
});

export const meshConfigPath = (workspace: Workspace, name: string): string =>
  join(workspace.meshes, 'mesh-configs', `${name}.json`);

function readChecked<T>(workspace: Workspace, path: string, schema: z.ZodType<T>): { config: T; file: JsonFile } | undefined {
  refuseLinks(workspace.root, path);
  const file = readJsonc(path);
  if (!file) return undefined;
  // Generated configs often write `null` for a field that they leave out.
  const { data, error } = schema.safeParse(JSON.parse(JSON.stringify(file.value), (_, value: unknown) => value ?? undefined));
  if (error)
    throw new UserError(
      'failed',
      error.issues
        .slice(0, 3)
        .map((issue) => describeIssue(file, issue))
        .join(' '),
      'Mend the file, and try again.',
    );
  return { config: data, file };
}

/** An agent needs no folder: without one it has only the briefing. */
function readAgent(workspace: Workspace, reference: string): MeshAgent {
  const folder = join(workspace.meshes, 'agents', reference);
  const options = readChecked(workspace, join(folder, 'config.json'), agentConfigSchema)?.config.options;
  const [prompt, task] = ['prompt.md', 'task.md'].map((name) => {
    const path = join(folder, name);
    const bytes = readBounded(path, PROMPT_LIMIT_BYTES);
    return (bytes && decodeText(bytes, path).trim()) || undefined;
  });
  return { name: lastSegment(reference), cli: options?.cli, model: options?.model, prompt, task };
}

const lastSegment = (reference: string): string => reference.slice(reference.lastIndexOf('/') + 1);

/** Returns undefined if the mesh has no config. */
export function readMesh(workspace: Workspace, name: string): Mesh | undefined {
  const found = isName(name) ? readChecked(workspace, meshConfigPath(workspace, name), meshConfigSchema) : undefined;
  if (!found) return undefined;
  const { config, file } = found;
  const names = config.agents.map(lastSegment);
  const refuse = (path: PropertyKey[], problem: string, remedy: string): never => {
    throw new UserError('failed', `${file.locate(path)}: ${problem}`, remedy);
  };
  const member = (path: PropertyKey[], reference: string): string =>
    names.includes(lastSegment(reference))
      ? lastSegment(reference)
      : refuse(
          path,
          `${quoted(reference)} is not one of the mesh's agents.`,
          `Use one of ${oneLine(names.join(', '), 400)}, or add it to "agents".`,
        );

  if (config.mesh !== undefined && config.mesh !== name) {
    refuse(['mesh'], `"mesh" is ${quoted(config.mesh)}, but the file is ${name}.json.`, 'Make them the same.');
  }
  const repeated = names.findIndex((agent, index) => names.indexOf(agent) !== index);
  if (repeated >= 0) refuse(['agents', repeated], `two agents are called "${names[repeated]}".`, 'Rename one.');
  for (const [agent, statuses] of Object.entries(config.routing ?? {})) {
    member(['routing', agent], agent);
    for (const [status, targets] of Object.entries(statuses)) {
      // `core` and `mesh/agent` lead out of the mesh.
      const inside = Object.keys(targets).filter((target) => !/^(core|user)$|\//.test(target));
      for (const target of inside) member(['routing', agent, status, target], target);
    }
  }
  const each = (path: string[], references: string[]): string[] => [
    ...new Set(references.map((reference, index) => member([...path, index], reference))),
  ];
  const loop = config.review_loop;
  return {
    name,
    description: config.description,
    persistent: config.type === 'persistent' || name === 'core',
    agents: config.agents.map((reference) => readAgent(workspace, reference)),
    entryPoint: member(['entry_point'], config.entry_point ?? names[0] ?? ''),
    completionAgent: config.completion_agent && member(['completion_agent'], config.completion_agent),
    // Routes are looked up by an agent's bare name.
    routing: Object.fromEntries(Object.entries(config.routing ?? {}).map(([agent, routes]) => [lastSegment(agent), routes])),
    coordinators: config.coordinators && each(['coordinators'], config.coordinators),
    sharesWorktree: config.shared_worktree,
    reviewLoop: loop && {
      implementers: each(['review_loop', 'implementers'], loop.implementers),
      validators: each(['review_loop', 'validators'], loop.validators),
      productOwner: loop.product_owner && member(['review_loop', 'product_owner'], loop.product_owner),
      confidence: loop.confidence,
      consensus: loop.consensus,
      maxRounds: loop.max_rounds,
    },
  };
}

export const listMeshes = (workspace: Workspace): string[] =>
  listDirectory(join(workspace.meshes, 'mesh-configs'))
    .flatMap((file) => (file.endsWith('.json') && isName(file.slice(0, -5)) ? file.slice(0, -5) : []))
    .sort();
