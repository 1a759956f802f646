import { statfs } from 'node:fs/promises';
import { agentOf } from '../../adapters/agents/agents.ts';
import { checkEndpoint } from '../../adapters/gateway/check-endpoint.ts';
import type { AgentKind, ModelFault } from '../../core/model.ts';
import type { Outage } from '../../core/queue/state.ts';
import { formatCount, oneLine } from '../../core/wording/text.ts';
import type { Services } from '../services.ts';
import { checkDailyBudget } from './daily-budget.ts';

const TRUSTED_FOR_MS = 60_000;

const FAULTS: Record<ModelFault['kind'], string> = {
  auth: 'refuses its key',
  limit: 'is at its usage limit',
  outage: 'is not working',
};

export function modelOutage(endpoint: string, { kind, detail, retryAfterMs }: ModelFault): Outage {
  const reason = `Paused: the model endpoint "${endpoint}" ${FAULTS[kind]} (${detail}). Work resumes by itself.`;
  return { scope: `endpoint:${endpoint}`, reason, retryAfterMs };
}

/** The checks that cost no token, made before a session spends one. Each has its own time limit. */
export class Preflight {
  readonly #services: Services;
  readonly #passedAt = new Map<string, number>();

  constructor(services: Services) {
    this.#services = services;
  }

  /** With `afresh`, a check that passed a moment ago is made again. */
  async check(
    agent: { kind: AgentKind; endpoint: string },
    afresh: boolean,
    signal: AbortSignal,
  ): Promise<Outage | undefined> {
    if (afresh) this.#passedAt.clear();
    const findings = await Promise.all([
      checkDailyBudget(this.#services),
      this.#disk(),
      this.#remembering(`agent ${agent.kind}`, () => this.#agent(agent.kind)),
      this.#remembering(`endpoint ${agent.endpoint}`, () => this.#model(agent.endpoint, signal)),
    ]);
    return findings.find(Boolean);
  }

  async #remembering(name: string, check: () => Promise<Outage | undefined>): Promise<Outage | undefined> {
    if ((this.#passedAt.get(name) ?? 0) > Date.now() - TRUSTED_FOR_MS) return undefined;
    const outage = await check();
    if (!outage) this.#passedAt.set(name, Date.now());
    return outage;
  }

  async #disk(): Promise<Outage | undefined> {
    const { bavail, bsize } = await statfs(this.#services.host.path);
    const needed = this.#services.config.host.min_free_mb;
    if ((bavail * bsize) / 2 ** 20 >= needed) return undefined;
    return this.#unfit(`it has less than ${formatCount(needed)} MB of free disk (host.min_free_mb)`);
  }

  async #agent(kind: AgentKind): Promise<Outage | undefined> {
    const { sandbox, host } = this.#services;
    const problem = await host.withScratch(async (folder) => {
      const failure = await sandbox
        .open({ workspace: folder, home: folder })
        .then((box) => agentOf(kind).problem(box), String);
      return failure && ((await sandbox.problem()) ?? failure);
    });
    return problem ? this.#unfit(oneLine(problem, 400)) : undefined;
  }

  async #model(name: string, signal: AbortSignal): Promise<Outage | undefined> {
    const endpoint = this.#services.endpoints[name];
    const fault = endpoint && (await checkEndpoint(endpoint, signal));
    return fault && modelOutage(name, fault);
  }

  #unfit(why: string): Outage {
    const { name } = this.#services.host;
    return { scope: `host:${name}`, reason: `Paused: the host ${name} cannot run sessions: ${why}` };
  }
}
