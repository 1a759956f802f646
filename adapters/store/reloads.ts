// How one process has all the others of a Control read their files again. Each looks at one document every second.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { omit, pickBy } from 'es-toolkit';
import { z } from 'zod';
import { keys } from '../../core/store-keys.ts';
import { type Document, readDocument, updateDocument } from './documents.ts';
import { number, text } from './fields.ts';
import type { Store } from './store.ts';

const LOOK_EVERY_MS = 200;

/** All check their files before any applies its own, as a mistake may show in only one of them. */
export const STAGES = ['check', 'apply'] as const;
export type Stage = (typeof STAGES)[number];

const outcome = z.object({
  reloaded: z.array(text),
  needRestart: z.array(text),
  /** Why nothing was changed. */
  mistake: text.optional(),
  /** What is left to do after the change. */
  note: text.optional(),
});
export type ReloadOutcome = z.output<typeof outcome>;

const member = z.object({
  expiresAt: number,
  answers: z.partialRecord(z.enum(STAGES), z.object({ request: text, outcome })),
});
export type Answers = z.output<typeof member>['answers'];

const schema = z.object({
  requests: z.partialRecord(z.enum(STAGES), z.object({ id: text, at: number })),
  /** By name. An entry expires, as its process may have died. */
  processes: z.record(text, member),
});
type Reloads = z.output<typeof schema>;

const none = (): Reloads => ({ requests: {}, processes: {} });
const document: Document<Reloads> = { key: keys.reloads, schema, replacement: none };

export async function readRequests(store: Store): Promise<Reloads['requests']> {
  return (await readDocument(store, document))?.requests ?? {};
}

/** Says that the process runs, and how it answered the last requests. */
export async function reportProcess(store: Store, name: string, answers: Answers, forMs: number): Promise<void> {
  await updateDocument(store, document, (known = none()) => ({
    ...known,
    processes: { ...alive(known), [name]: { expiresAt: Date.now() + forMs, answers } },
  }));
}

export async function removeProcess(store: Store, name: string): Promise<void> {
  await updateDocument(store, document, (known = none()) => ({ ...known, processes: omit(known.processes, [name]) }));
}

/** Each process's answer by its name, or undefined for one that gave none in time. Those in `silent` are not waited for. */
export async function askProcesses(
  store: Store,
  stage: Stage,
  { withinMs, silent = [] }: { withinMs: number; silent?: string[] },
): Promise<Map<string, ReloadOutcome | undefined>> {
  const request = { id: randomUUID(), at: Date.now() };
  await updateDocument(store, document, (known = none()) => ({
    ...known,
    requests: { ...known.requests, [stage]: request },
  }));
  for (;;) {
    await sleep(LOOK_EVERY_MS);
    const known = (await readDocument(store, document)) ?? none();
    // Someone else may have asked since, and the answer to that is as good.
    const { id } = known.requests[stage] ?? request;
    const outcomes = Object.entries(alive(known)).map(([name, { answers }]) => {
      return [name, answers[stage]?.request === id ? answers[stage].outcome : undefined] as const;
    });
    const isComplete = outcomes.length > 0 && outcomes.every(([name, given]) => given || silent.includes(name));
    if (isComplete || Date.now() > request.at + withinMs) return new Map(outcomes);
  }
}

function alive({ processes }: Reloads): Reloads['processes'] {
  return pickBy(processes, ({ expiresAt }) => expiresAt > Date.now()) as Reloads['processes'];
}
