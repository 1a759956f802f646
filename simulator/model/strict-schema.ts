import { isPlainObject } from 'es-toolkit';

const UNSUPPORTED = ['allOf', 'oneOf', 'not', 'if', 'then', 'else', 'dependentRequired', 'dependentSchemas'];

/** Why OpenAI's strict mode would refuse a JSON Schema, or undefined. */
export function strictSchemaProblem(schema: unknown): string | undefined {
  if (!isPlainObject(schema) || schema.type !== 'object') return 'the root must have the type "object"';
  return problemsIn(schema, '#')[0];
}

function problemsIn(schema: unknown, at: string): string[] {
  if (!isPlainObject(schema)) return [`${at} is not a schema`];
  const problems = UNSUPPORTED.filter((word) => word in schema).map((word) => `${at} uses ${word}`);
  if (!(schema.type || schema.anyOf || schema.$ref)) problems.push(`${at} has no type`);
  if ([schema.type].flat().includes('object')) {
    if (schema.additionalProperties !== false) problems.push(`${at} must set additionalProperties to false`);
    const optional = Object.keys(schema.properties ?? {}).filter((name) => !schema.required?.includes(name));
    problems.push(...optional.map((name) => `${at} must require "${name}"`));
  }
  if (schema.items) problems.push(...problemsIn(schema.items, `${at}/items`));
  for (const group of ['properties', 'anyOf', '$defs']) {
    for (const [name, child] of Object.entries(schema[group] ?? {})) {
      problems.push(...problemsIn(child, `${at}/${group}/${name}`));
    }
  }
  return problems;
}
