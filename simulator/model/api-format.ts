import { z } from 'zod';
import type { ModelApi } from '../../core/model.ts';
import type { Usage } from './script.ts';

export type Entry =
  | { kind: 'user'; text: string }
  | { kind: 'call'; id: string; name: string; arguments: unknown }
  | { kind: 'output'; id: string; text: string };

export interface ModelRequest {
  model: string;
  conversation?: string | undefined;
  entries: Entry[];
  /** The schemas that the request wants enforced in OpenAI's strict mode. */
  strictSchemas: unknown[];
  /** The shell is offered only to code that the model writes. */
  isCodeMode?: boolean;
}

/** What the model produces: text in pieces, or one tool call. */
export type Output =
  { text: Iterable<string>; isFiltered?: boolean } | { tool: string; namespace?: string; arguments: unknown };

export interface Answer {
  id: string;
  model: string;
  content: Output;
  usage: Usage;
}

/** The `error` of a failed call's body. */
export interface ProviderError {
  message: string;
  [field: string]: unknown;
}

/** The format of one model API's requests and streamed answers. */
export interface ApiFormat {
  api: ModelApi;
  path: string;
  read(body: unknown): ModelRequest;
  /** Server-sent events, ready to send. */
  stream(answer: Answer): Iterable<string>;
  /** The events that end a stream in an error. */
  fail(error: ProviderError, usage: Usage | undefined): string[];
}

/** All three APIs give a message's content as a string or as a list of parts. */
export const textParts = z
  .union([z.string(), z.array(z.object({ text: z.string().optional() }))])
  .nullish()
  .transform((content) =>
    typeof content === 'string' ? [content] : (content ?? []).flatMap(({ text }) => (text === undefined ? [] : [text])),
  );

export const openaiTool = z.object({ strict: z.boolean().nullish(), parameters: z.unknown().optional() });

export function userEntries(texts: string[]): Entry[] {
  return texts.map((text) => ({ kind: 'user', text }));
}

export function namedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}
