import { statfs } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { agentOf } from '../../adapters/agents/agents.ts';
import { checkModel } from '../../adapters/gateway/check-model.ts';
import { Retries } from '../../adapters/gateway/retries.ts';
import { DAY_MS, readDay } from '../../adapters/store/days.ts';
import { type AgentKind, installAdvice } from '../../core/agent-kinds.ts';
import { type DayLimit, dayLimitAt, type Overrun, whyDayPaused } from '../../core/budget.ts';
import type { ModelFault } from '../../core/model.ts';
import type { Outage } from '../../core/queue/state.ts';
import type { Budget } from '../../core/settings.ts';
import { modelOutage } from '../../core/wording/model-faults.ts';
import { formatCount, oneLine } from '../../core/wording/text.ts';
import type { Ports } from '../ports.ts';

type AgentChoice = ModelChoice & { name: string; kind: AgentKind };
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
  async check(agent: AgentChoice, probes: string[], signal: AbortSignal): Promise<Outage | undefined> {
    if (probes.length > 0) this.#passedAt.clear();
    const findings = await Promise.all([
      checkDailyBudget(this.#ports),
      this.#disk(),
      this.#agent(agent),
      this.#model(agent, probes, signal),
    ]);
    return findings.find(Boolean);
  }

  async #disk(): Promise<Outage | undefined> {
    const { bavail, bsize } = await statfs(this.#ports.host.path);
    const needed = this.#ports.config.host.min_free_mb;
    if ((bavail * bsize) / 2 ** 20 >= needed) return undefined;
    return this.#unfit(`it has less than ${formatCount(needed)} MB of free disk (host.min_free_mb)`);
  }

  async #agent({ name, kind }: AgentChoice): Promise<Outage | undefined> {
    if ((this.#passedAt.get(kind) ?? 0) > Date.now() - TRUSTED_FOR_MS) return undefined;
    const { sandbox, host } = this.#ports;
    // The host can still run the other agents.
    if (!agentOf(kind).isInstalled())
      return {
        scope: `agent:${name}`,
        reason: `Paused: the host ${host.name} lacks the agent ${name}. ${installAdvice(kind)}`,
      };
    const problem = await host.withScratch(async (folder) => {
      const failure = await sandbox
        .open({ workspace: folder, home: folder })
        .then((sandbox) => agentOf(kind).problem(sandbox), String);
      return failure && ((await sandbox.problem()) ?? failure);
    });
    if (!problem) this.#passedAt.set(kind, Date.now());
    return problem ? this.#unfit(oneLine(problem, 400)) : undefined;
  }

  async #model(agent: AgentChoice, probes: string[], signal: AbortSignal): Promise<Outage | undefined> {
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

/** Long, as the check costs tokens and delays a session, which would find the same faults itself. */
const MODEL_TRUSTED_FOR_MS = 60 * 60_000;
/** A server of one's own may first have to load the model. */
const TIMEOUT_MS = 2 * 60_000;

interface ModelChoice {
  endpoint: string;
  model: string;
}

/** Finds out with a tiny call whether a model answers, and remembers those that do. */
class ModelChecks {
  readonly #ports: Ports<'config' | 'endpoints'>;
  readonly #passedAt = new Map<string, number>();

  constructor(ports: Ports<'config' | 'endpoints'>) {
    this.#ports = ports;
  }

  /** Before a session, which would wait out a short fault too. */
  async unlessKnown(choice: ModelChoice, signal: AbortSignal): Promise<ModelFault | undefined> {
    if ((this.#passedAt.get(keyOf(choice)) ?? 0) > Date.now() - MODEL_TRUSTED_FOR_MS) return undefined;
    const retries = new Retries(this.#ports.config.recovery.backoff);
    for (;;) {
      const fault = await this.afresh(choice, signal);
      const ms = fault && retries.next(fault);
      if (ms === undefined) return fault;
      await sleep(ms, undefined, { signal });
    }
  }

  async afresh(choice: ModelChoice, signal: AbortSignal): Promise<ModelFault | undefined> {
    const endpoint = this.#ports.endpoints[choice.endpoint];
    const failure = endpoint && (await checkModel(endpoint, choice.model, { timeoutMs: TIMEOUT_MS, signal }));
    if (failure?.fault) this.#passedAt.delete(keyOf(choice));
    else this.#passedAt.set(keyOf(choice), Date.now());
    return failure?.fault;
  }
}

function keyOf({ endpoint, model }: ModelChoice): string {
  return `${endpoint} ${model}`;
}
