import { readdir, readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Client } from '@temporalio/client';
import { runningWorkflows, withDeadline } from '../../adapters/temporal/signals.ts';
import { messageOf } from '../../core/errors.ts';
import { SCHEDULER_ID } from '../../core/names.ts';
import { queueStatusQuery } from '../../workflows/messages.ts';
import type { Leftovers } from './evidence.ts';

/** What is still held or running. A query that fails counts as a leftover. */
export async function findLeftovers(temporal: Client, dir: string): Promise<Leftovers> {
  const ask = (question: () => Promise<string[]>): Promise<string[]> =>
    withDeadline(temporal, question).catch((error: unknown) => [`unknown (${messageOf(error)})`]);
  const [slots, sessionWorkflows, sandboxProcesses] = await Promise.all([
    ask(async () => {
      const { running, next } = await temporal.workflow.getHandle(SCHEDULER_ID).query(queueStatusQuery);
      return [...running, ...next].map(({ issue }) => issue);
    }),
    ask(() => runningWorkflows(temporal, "WorkflowType = 'session'")),
    sandboxesOf(dir),
  ]);
  return { slots, sessionWorkflows, sandboxProcesses };
}

/** A sandbox has no name, parent or environment to recognise it by, but it has part of the drill's folder mounted. */
async function sandboxesOf(dir: string): Promise<string[]> {
  const found: string[] = [];
  for (const pid of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
    // A process may end while it is looked at.
    const read = (file: string): Promise<string> => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
    if ((await read('mountinfo')).includes(basename(dir))) found.push(`${pid} ${(await read('comm')).trim()}`);
  }
  return found;
}
