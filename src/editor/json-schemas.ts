// The build writes these schemas beside the bundles, and the editor validates and completes configs with them.
import * as z from 'zod';
import { suggestedCliNames } from '../adapters/registry.ts';
import { workspaceConfigSchema } from '../storage/config-format.ts';
import { agentConfigSchema, cliNameSchema, meshConfigSchema } from '../storage/mesh-config.ts';

const forEditor = (schema: z.ZodType) => ({
  ...z.toJSONSchema(schema, {
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      if (zodSchema === cliNameSchema) jsonSchema.examples = suggestedCliNames();
    },
  }),
  allowComments: true,
  allowTrailingCommas: true,
});

export const jsonSchemas = {
  config: forEditor(workspaceConfigSchema),
  mesh: forEditor(meshConfigSchema),
  agent: forEditor(agentConfigSchema),
};
