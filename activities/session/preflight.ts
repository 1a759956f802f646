import { statfs } from 'node:fs/promises';
import { agentOf } from '../../adapters/agents/agents.ts';
import type { AgentKind } from '../../core/agent-kinds.ts';
import type { Outage } from '../../core/queue/state.ts';
import { modelOutage } from '../../core/wording/model-faults.ts';
import { formatCount, oneLine } from '../../core/wording/text.ts';
import type { Services } from '../services.ts';
import { checkDailyBudget } from './daily-budget.ts';
import { ModelChecks, type ModelChoice } from './model-checks.ts';

const TRUSTED_FOR_MS = 60_000;

/** The checks that are made before a session is counted. Each has its own time limit. */
export class Preflight {
  readonly models: ModelChecks;
  readonly #services: Services;
  readonly #passedAt = new Map<string, number>();

  constructor(services: Services) {
    this.#services = services;
    this.models = new ModelChecks(services);
  }

  /** `probes` are the pauses that this session tries out, for which checks that have passed are made again. */
  async check(
    agent: ModelChoice & { name: string; kind: AgentKind },
    probes: string[],
    signal: AbortSignal,
  ): Promise<Outage | undefined> {
    if (probes.length > 0) this.#passedAt.clear();
    const findings = await Promise.all([
      checkDailyBudget(this.#services),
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
    const { name } = this.#services.host;
    return { scope: `host:${name}`, reason: `Paused: the host ${name} cannot run sessions: ${why}` };
  }
}
