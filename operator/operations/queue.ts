import type { SignalDefinition } from '@temporalio/common';
import { z } from 'zod';
import { documents } from '../../adapters/store/document-kinds.ts';
import { readDocument } from '../../adapters/store/documents.ts';
import { queueSettingsOf, signalScheduler } from '../../adapters/temporal/signals.ts';
import type { QueueStatus } from '../../core/queue/view.ts';
import { drainAction, pauseAction, queueStatusQuery, resumeAction } from '../../workflows/messages.ts';
import { askScheduler } from './ask-scheduler.ts';
import { acknowledgement, repoField } from './fields.ts';
import { requireServed } from './find-issue.ts';
import { type Context, OperationError, operation } from './operation.ts';
import { outageView, repoOutages } from './outages.ts';

async function readQueue(context: Context): Promise<QueueStatus> {
  const answer = await askScheduler(context, queueStatusQuery);
  if (answer) return answer;
  throw new OperationError(503, 'No worker is running, so the queue cannot be shown.');
}

export const queue = operation({
  name: 'queue',
  summary: 'show the limits, pauses, outages and hosts',
  scope: 'read',
  input: z.strictObject({}),
  output: z.object({
    limits: z.object({ sessions: z.number(), sessions_per_repo: z.number(), open_pull_requests: z.number() }),
    paused: z.boolean(),
    pausedRepos: z.array(z.string()),
    outages: z.array(outageView),
    hosts: z.array(z.object({ name: z.string(), capacity: z.number(), running: z.number(), drained: z.boolean() })),
    running: z.array(z.object({ issue: z.string(), host: z.string() })),
    waiting: z.number(),
    note: z.string().optional().describe('about the last signal that was ignored'),
  }),
  example: '--json',
  async handle(context) {
    const [known, repos] = await Promise.all([readQueue(context), repoOutages(context)]);
    return { ...known, outages: [...known.outages, ...repos] };
  },
});

function signal<Input extends unknown[]>(
  { temporal, config }: Context,
  definition: SignalDefinition<Input>,
  ...input: NoInfer<Input>
): Promise<void> {
  return signalScheduler(temporal, queueSettingsOf(config), definition, ...input);
}

const pausing = {
  scope: 'write',
  input: z.strictObject({ repo: repoField.optional().describe('only this repository') }),
  output: acknowledgement,
  example: 'acme/shop',
} as const;

export const pause = operation({
  ...pausing,
  name: 'pause',
  summary: 'start no more sessions; those that run go on',
  positional: ['repo'],
  async handle(context, { repo }) {
    if (repo) await requireServed(context, repo);
    await signal(context, pauseAction.signal, repo);
    return { message: `${repo ?? 'The queue'} is paused. Sessions that are running go on.` };
  },
});

export const resume = operation({
  ...pausing,
  name: 'resume',
  summary: 'undo the pause of the queue, or of one repository',
  positional: ['repo'],
  async handle(context, { repo }) {
    const known = await readDocument(context.store, documents.pauses);
    // A signal can pause any name, and that must be undone here too.
    if (repo && !known?.pausedRepos.includes(repo.toLowerCase())) await requireServed(context, repo);
    await signal(context, resumeAction.signal, repo);
    const { paused, pausedRepos = [] } = (await askScheduler(context, queueStatusQuery)) ?? {};
    const others = [...(paused ? ['the queue'] : []), ...pausedRepos];
    return { message: `${repo ?? 'The queue'} is resumed.${others[0] ? ` Still paused: ${others.join(', ')}.` : ''}` };
  },
});

export const drain = operation({
  name: 'drain',
  summary: "hand a host's sessions to the others, and give it no more until its worker restarts",
  scope: 'write',
  input: z.strictObject({ host: z.string().trim().max(200).describe('its name, as "queue" shows it') }),
  output: acknowledgement,
  positional: ['host'],
  example: 'build-7-3fa9c2',
  async handle(context, { host }) {
    const names = (await readQueue(context)).hosts.map(({ name }) => name);
    if (!names.includes(host))
      throw new OperationError(404, `There is no host "${host}". The hosts are: ${names.join(', ') || 'none'}.`);
    await signal(context, drainAction.signal, host);
    return { message: `${host} is draining: its sessions are checkpointed and queued again.` };
  },
});
