// What Temporal Cloud would bill, from the `action` counter that every Temporal server keeps.
import { setTimeout as delay } from 'node:timers/promises';
import { sumBy } from 'es-toolkit';
import { execa } from 'execa';
import { freePorts, LOOPBACK } from '../../adapters/temporal/free-port.ts';
import { serverCommand } from '../../adapters/temporal/server-command.ts';
import type { Script } from '../../simulator/model/scripted-model.ts';
import { label, openIssues, until } from '../actions.ts';
import type { Figures } from '../figures.ts';
import { type Testbed, withTestbed } from '../testbed.ts';

const HOUR_MS = 3_600_000;
/** A multiple of every period that Control has. */
const WINDOW_MS = 10 * 60_000;
/** What follows a start is over by then. */
const SETTLE_MS = 20_000;
const LONGEST_SILENCE_MS = 30_000;

const neverFinishes: Script = () => ({ run: 'sleep 8' });

async function actionsSoFar(metricsPort: number): Promise<number> {
  const metrics = await (await fetch(`http://${LOOPBACK}:${metricsPort}/metrics`)).text();
  const counters = [...metrics.matchAll(/^action\{.*\bnamespace="default".*\} (\S+)$/gm)];
  if (counters.length === 0) throw new Error('The server has no counter of actions.');
  return sumBy(counters, ([, count]) => Number(count));
}

/** The embedded server's metrics are out of reach, so this runs one of its own. */
async function actionsPerHour({ withSession }: { withSession: boolean }): Promise<number> {
  const [grpc = 0, http = 0, metrics = 0] = await freePorts(3);
  const [program = '', ...args] = serverCommand({ grpc, http, metrics });
  const server = execa(program, args, { stdio: 'ignore', reject: false });
  const config = { temporal: { address: `${LOOPBACK}:${grpc}` } };
  try {
    return await withTestbed({ config, script: neverFinishes }, async (bed) => {
      if (withSession) await startSession(bed);
      await delay(SETTLE_MS);
      const before = await actionsSoFar(metrics);
      await delay(WINDOW_MS);
      const silence = Date.now() - (bed.model.calls.at(-1)?.at ?? 0);
      if (withSession && silence > LONGEST_SILENCE_MS) throw new Error('The session ended before the count did.');
      return ((await actionsSoFar(metrics)) - before) * (HOUR_MS / WINDOW_MS);
    });
  } finally {
    server.kill();
    await server;
  }
}

async function startSession(bed: Testbed): Promise<void> {
  bed.sendWebhooks();
  await label(bed, await openIssues(bed, 1));
  await until('the first model request', () => bed.model.calls[0]);
}

export async function temporalActions(): Promise<Figures> {
  const [idle, actionsPerSessionHour] = await Promise.all([
    actionsPerHour({ withSession: false }),
    actionsPerHour({ withSession: true }),
  ]);
  return { actionsPerSessionHour, idleActionsPerDay: idle * 24 };
}
