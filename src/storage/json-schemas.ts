// The build writes these schemas beside the bundles, and the editor validates and completes configs with them.
import * as z from 'zod';
import { workspaceConfigSchema } from './config-format.ts';
import { agentConfigSchema, meshConfigSchema } from './mesh-config.ts';

const forEditor = (schema: z.ZodType) => ({
  ...z.toJSONSchema(schema, { target: 'draft-7' }),
  allowComments: true,
  allowTrailingCommas: true,
});

export const jsonSchemas = {
  config: forEditor(workspaceConfigSchema),
  mesh: forEditor(meshConfigSchema),
  agent: forEditor(agentConfigSchema),
};
