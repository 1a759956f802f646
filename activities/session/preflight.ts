import { statfs } from 'node:fs/promises';
import { agentOf } from '../../adapters/agents/agents.ts';
import { DAY_MS, readDay } from '../../adapters/store/days.ts';
import type { AgentKind } from '../../core/agent-kinds.ts';
import { type DayLimit, dayLimitAt, type Overrun, whyDayPaused } from '../../core/budget.ts';
import type { Outage } from '../../core/queue/state.ts';
import type { Budget } from '../../core/settings.ts';
import { modelOutage } from '../../core/wording/model-faults.ts';
import { formatCount, oneLine } from '../../core/wording/text.ts';
import type { Ports } from '../ports.ts';
import { ModelChecks, type ModelChoice } from './model-checks.ts';

type PreflightPorts = Ports<'config' | 'endpoints' | 'store' | 'host' | 'sandbox'>;

const TRUSTED_FOR_MS = 60_000;

/** The checks that are made before a session is counted. Each has its own time limit. */
export class Preflight {
  readonly models: ModelChecks;
  readonly #ports: PreflightPorts;
  readonly #passedAt = new Map<string, number>();

  constructor(ports: PreflightPorts) {
    this.#ports = ports;
    this.models = new ModelChecks(ports);
  }

  /** `probes` are the pauses that this session tries out, for which checks that have passed are made again. */
  async check(
    agent: ModelChoice & { name: string; kind: AgentKind },
    probes: string[],
    signal: AbortSignal,
  ): Promise<Outage | undefined> {
    if (probes.length > 0) this.#passedAt.clear();
    const findings = await Promise.all([
      checkDailyBudget(this.#ports),
      this.#disk(),
      this.#remembering(`agent ${agent.kind}`, () => this.#agent(agent.kind)),
      this.#model(agent, probes, signal),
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
    const { bavail, bsize } = await statfs(this.#ports.host.path);
    const needed = this.#ports.config.host.min_free_mb;
    if ((bavail * bsize) / 2 ** 20 >= needed) return undefined;
    return this.#unfit(`it has less than ${formatCount(needed)} MB of free disk (host.min_free_mb)`);
  }

  async #agent(kind: AgentKind): Promise<Outage | undefined> {
    const { sandbox, host } = this.#ports;
    const problem = await host.withScratch(async (folder) => {
      const failure = await sandbox
        .open({ workspace: folder, home: folder })
        .then((sandbox) => agentOf(kind).problem(sandbox), String);
      return failure && ((await sandbox.problem()) ?? failure);
    });
    return problem ? this.#unfit(oneLine(problem, 400)) : undefined;
  }

  async #model(
    agent: ModelChoice & { name: string },
    probes: string[],
    signal: AbortSignal,
  ): Promise<Outage | undefined> {
    const isDoubted = probes.includes(`endpoint:${agent.endpoint}`) || probes.includes(`agent:${agent.name}`);
    const fault = await (isDoubted ? this.models.afresh(agent, signal) : this.models.unlessKnown(agent, signal));
    return fault && modelOutage({ agent: agent.name, endpoint: agent.endpoint }, fault);
  }

  #unfit(why: string): Outage {
    const { name } = this.#ports.host;
    return { scope: `host:${name}`, reason: `Paused: the host ${name} cannot run sessions: ${why}` };
  }
}

/** Undefined when midnight has passed since the budget was reached. */
export function dailyBudgetOutage(overrun: Overrun<DayLimit>, budget: Budget, reachedAt: number): Outage | undefined {
  const retryAfterMs = reachedAt - (reachedAt % DAY_MS) + DAY_MS - Date.now();
  return retryAfterMs > 0 ? { scope: 'daily-budget', reason: whyDayPaused(overrun, budget), retryAfterMs } : undefined;
}

async function checkDailyBudget({ store, config }: Ports<'config' | 'store'>): Promise<Outage | undefined> {
  const now = Date.now();
  const { tokens, cost } = await readDay(store, now);
  const limit = dayLimitAt({ tokens, usd: cost }, config.budget);
  return limit && dailyBudgetOutage({ limit }, config.budget, now);
}
