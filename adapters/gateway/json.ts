import { attempt } from 'es-toolkit';

export type Fields = Record<string, unknown>;

/** Takes an error too, whose fields say what failed. */
export function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : {};
}

/** Undefined unless the text is a JSON object. */
export function parseObject(text: string): Fields | undefined {
  const [, value] = attempt<unknown, Error>(() => JSON.parse(text));
  return value === fieldsOf(value) ? fieldsOf(value) : undefined;
}
