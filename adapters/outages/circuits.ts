import { BrokenCircuitError } from 'cockatiel';
import { clamp, uniqBy } from 'es-toolkit';
import { RepoOutageError } from '../../core/errors.ts';
import { outageReason, type RepoOutage } from '../../core/repo-outage.ts';
import { Circuit, type CircuitTiming } from './circuit.ts';
import type { RemoteCall } from './remote-call.ts';

/** However many Issues wait for a repository, at most about two come back in this time. */
const RETURNS_APART_MS = 1200;
const SHORTEST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** The time that a workflow is given to come back once its wait is over. */
const LATE_MS = 20_000;

interface Repo {
  name: string;
  routes: Map<string, Circuit>;
  /** When each workflow that was refused is due back, and which circuit refused it. */
  waiting: Map<string, { dueAt: number; circuit: Circuit | undefined }>;
}

/** What one worker knows of which repositories hang or fail. */
export class Circuits {
  readonly #timing: CircuitTiming;
  readonly #repos = new Map<string, Repo>();

  constructor(timing: CircuitTiming) {
    this.#timing = timing;
  }

  async run<Value>(call: RemoteCall<Value>, workflowId: string): Promise<Value> {
    const { name, routes } = this.#repo(call.repo);
    const circuit = routes.get(call.route) ?? new Circuit(this.#timing);
    routes.set(call.route, circuit);
    try {
      return await circuit.run(call);
    } catch (error) {
      if (!(error instanceof BrokenCircuitError)) throw error;
      throw this.refuse(name, workflowId, outageReason(name, circuit.outage?.cause ?? call.route), circuit);
    }
  }

  /** The wait grows with the outage's age and with the number that wait, so a thousand Issues cost little more than ten. */
  refuse(repo: string, workflowId: string, reason: string, circuit?: Circuit): RepoOutageError {
    const { waiting } = this.#repo(repo);
    const age = Date.now() - (circuit?.outage?.since ?? Date.now());
    const least = Math.max(this.#timing.backoffMs, clamp(age / 4, SHORTEST_WAIT_MS, LONGEST_WAIT_MS));
    const waitMs = Math.ceil(least + Math.random() * waiting.size * RETURNS_APART_MS);
    waiting.set(workflowId, { dueAt: Date.now() + waitMs, circuit });
    return new RepoOutageError(reason, waitMs);
  }

  /** Starts the probes that are due, and forgets what nobody needs any longer. */
  maintain(): void {
    const longAgo = Date.now() - LATE_MS;
    for (const { routes, waiting } of this.#repos.values()) {
      for (const [workflowId, { dueAt }] of waiting) if (dueAt < longAgo) waiting.delete(workflowId);
      const awaited = new Set([...waiting.values()].map(({ circuit }) => circuit));
      for (const [route, circuit] of routes) {
        circuit.probeIfDue();
        const isNeeded = circuit.outage && (circuit.canProbe || awaited.has(circuit));
        if (!isNeeded && circuit.running === 0 && circuit.usedAt < longAgo) routes.delete(route);
      }
    }
  }

  /** One for each repository that has a route down. */
  outages(): RepoOutage[] {
    const all = [...this.#repos.values()].flatMap(({ name, routes }) =>
      [...routes.values()].flatMap(({ outage, nextTryAt }) =>
        outage ? { repo: name, reason: outageReason(name, outage.cause), nextTryAt } : [],
      ),
    );
    return uniqBy(all, ({ repo }) => repo);
  }

  #repo(name: string): Repo {
    const repo = this.#repos.get(name.toLowerCase()) ?? { name, routes: new Map(), waiting: new Map() };
    this.#repos.set(name.toLowerCase(), repo);
    return repo;
  }
}
