import { z } from 'zod';
import { controlSchema } from './control-schema.ts';
import { POLICY_PATH, policySchema } from './policy.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

export const CONTROL_SCHEMA_FILE = 'control.schema.json';

/** The contents of `schemas/`, by file name. */
export function jsonSchemas(): Record<string, JsonSchema> {
  return {
    [CONTROL_SCHEMA_FILE]: describe(controlSchema, "Control: the operator's control.yaml"),
    'policy.schema.json': describe(policySchema, `Control: a repository's ${POLICY_PATH}`),
  };
}

function describe(schema: z.ZodType, title: string): JsonSchema {
  const generated = z.toJSONSchema(schema, {
    io: 'input',
    // The newest draft that editors' YAML support reads in full.
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      // A mapping may stand in for a switch, as `tls: true` does. Zod cannot see through the step that allows it.
      if (jsonSchema.type === 'object' && z.safeParse(zodSchema, true).success) allow(jsonSchema, 'boolean');
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  allowEmptyValues(generated);
  return { title, ...generated };
}

/** An optional key with no value takes its default. */
function allowEmptyValues(schema: unknown): void {
  if (typeof schema !== 'object' || schema === null) return;
  const { properties = {}, required = [], additionalProperties, items, anyOf = [] } = schema as JsonSchema;
  for (const [key, value] of Object.entries(properties)) {
    if (typeof value !== 'object' || required.includes(key)) continue;
    if (value.type) allow(value, 'null');
    value.enum &&= [...value.enum, null];
    value.anyOf &&= [...value.anyOf, { type: 'null' }];
  }
  for (const inner of [...Object.values(properties), additionalProperties, items, ...anyOf]) allowEmptyValues(inner);
}

function allow(schema: { type?: unknown }, type: 'boolean' | 'null'): void {
  schema.type = [...new Set([schema.type, type].flat())];
}
