import { z } from 'zod';
import { OPERATIONS, routeOf } from '../operations/catalogue.ts';
import type { Operation } from '../operations/operation.ts';
import { VERSION } from '../operations/version.ts';

const ERROR = { $ref: '#/components/schemas/Error' };

export function openApiDocument(): object {
  const paths = OPERATIONS.map((operation) => {
    const { method, url } = routeOf(operation);
    return [url, { [method.toLowerCase()]: describe(operation) }];
  });
  return {
    openapi: '3.1.0',
    info: { title: 'Control', version: VERSION },
    security: [{ token: [] }],
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: { Error: schemaOf(z.object({ error: z.string() }), 'output') },
    },
  };
}

function describe(operation: Operation): object {
  const { name, summary, scope, input, output } = operation;
  const json = (schema: object): object => ({ content: { 'application/json': { schema } } });
  const fields = schemaOf(input, 'input');
  const parameters = Object.entries(fields.properties ?? {}).map(([field, schema]) => {
    return { name: field, in: 'query', required: fields.required?.includes(field) ?? false, schema };
  });
  return {
    operationId: name.replaceAll(' ', '_'),
    summary,
    description: scope === 'read' ? 'The read-only token is enough.' : 'It needs the full token.',
    ...(routeOf(operation).method === 'GET' ? { parameters } : { requestBody: { required: true, ...json(fields) } }),
    responses: {
      200: { description: 'Done.', ...json(schemaOf(output, 'output')) },
      default: { description: 'Refused or failed.', ...json(ERROR) },
    },
  };
}

function schemaOf(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}
