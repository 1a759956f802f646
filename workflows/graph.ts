import {
  CancellationScope,
  condition,
  continueAsNew,
  isCancellation,
  setCurrentDetails,
  setHandler,
  sleep,
} from '@temporalio/workflow';
import { backoff } from '../core/backoff.ts';
import { WAITING_FOR_SLOT } from '../core/messages.ts';
import { issueId } from '../core/names.ts';
import { NEW_WORK_RANK } from '../core/queue/state.ts';
import type { AttemptOutcome, GraphInput, NodeSession } from '../core/step.ts';
import { persistent } from './activities.ts';
import { sessionWaitingSignal, wakeSignal } from './messages.ts';
import { mustContinueAsNew, sendSignal } from './messaging.ts';
import { runAsChild } from './session.ts';

interface Child {
  node: string | undefined;
  scope: CancellationScope;
  /** Undefined once it runs. */
  waiting: string | undefined;
}

interface GraphOutcome {
  ended: 'finished' | 'cancelled';
  summary: string;
  /** How each node's last session ended. */
  nodes: Record<string, AttemptOutcome>;
}

/** Runs a session workflow for each node whose session is open in the record, and ends when there is none. */
export async function graph(input: GraphInput): Promise<GraphOutcome> {
  const sessions = new NodeSessions(input);
  try {
    while (!sessions.mustContinue) if (!(await sessions.update())) return sessions.outcome('finished');
  } finally {
    await CancellationScope.nonCancellable(() => sessions.stop());
  }
  if (CancellationScope.current().consideredCancelled) return sessions.outcome('cancelled');
  return continueAsNew<typeof graph>(sessions.input);
}

class NodeSessions {
  input: GraphInput;
  readonly #children = new Map<number, Child>();
  /** By session: how often its workflow has ended while the record kept it open. */
  readonly #tries = new Map<number, number>();
  readonly #outcomes = new Map<string, AttemptOutcome>();
  #isWoken = false;
  #ended = false;
  #fault: unknown;
  #reportedWaiting: string | undefined = WAITING_FOR_SLOT;

  constructor(input: GraphInput) {
    this.input = input;
    setHandler(wakeSignal, () => {
      this.#isWoken = true;
    });
    setHandler(sessionWaitingSignal, (reason: unknown, session = 0) => {
      const child = this.#children.get(session);
      if (child) child.waiting = typeof reason === 'string' ? reason : undefined;
    });
  }

  get mustContinue(): boolean {
    return mustContinueAsNew(this.#waiting !== undefined);
  }

  /** Why no node runs, or undefined when one does. */
  get #waiting(): string | undefined {
    const reasons = [...this.#children.values()].map(({ waiting }) => waiting);
    return reasons.includes(undefined) ? undefined : (reasons[0] ?? this.#reportedWaiting);
  }

  /** Matches the children to the record, then waits until that is due again. False when nothing is left to run. */
  async update(): Promise<boolean> {
    const { issue, timing } = this.input;
    const hasEnded = this.#ended;
    this.#isWoken = this.#ended = false;
    const open = await persistent(timing, 'See which nodes can run').openNodes(issue);
    if (hasEnded) await sendSignal(issueId(issue), wakeSignal, 'node session ended');
    // A session that ended meanwhile has outdated the list.
    if (this.#ended) return true;
    // With no other node running, a fault goes to the Issue's workflow, which backs off and finally asks a person.
    if (this.#fault && this.#children.size === 0) throw this.#fault;
    if (open.length + this.#children.size === 0) return false;

    for (const [session, { scope }] of this.#children)
      if (!open.some((each) => each.session === session)) scope.cancel();
    for (const each of open) if (!this.#children.has(each.session)) this.#start(each);
    setCurrentDetails(`Nodes: ${[...this.#children.values()].map(({ node }) => node).join(', ')}`);
    for (const isDue = (): boolean => this.#isWoken || this.#ended || this.mustContinue; !isDue(); ) {
      await condition(() => isDue() || this.#waiting !== this.#reportedWaiting);
      if (this.#waiting === this.#reportedWaiting) continue;
      this.#reportedWaiting = this.#waiting;
      await sendSignal(issueId(issue), sessionWaitingSignal, this.#reportedWaiting ?? null);
    }
    return true;
  }

  outcome(ended: GraphOutcome['ended']): GraphOutcome {
    const summary = ended === 'finished' ? 'No node has a session left to run.' : 'The graph was cancelled.';
    return { ended, summary, nodes: Object.fromEntries(this.#outcomes) };
  }

  async stop(): Promise<void> {
    for (const { scope } of this.#children.values()) scope.cancel();
    await condition(() => this.#children.size === 0);
  }

  #start({ notBefore = 0, ...node }: NodeSession): void {
    const { step, timing } = this.input;
    const { session } = node;
    const tries = this.#tries.get(session) ?? 0;
    const scope = new CancellationScope();
    // Until it says otherwise it counts as the others do, so that the Issue's status does not flicker between nodes.
    this.#children.set(session, { node: node.node, scope, waiting: this.#reportedWaiting });
    const run = async (): Promise<void> => {
      const wait = Math.max(notBefore - Date.now(), tries > 0 ? backoff(timing.backoff, tries) : 0);
      if (wait > 0) await sleep(wait);
      const outcome = await runAsChild({ ...this.input, step: { ...step, ...node, name: 'session' } });
      this.#outcomes.set(node.node ?? String(session), outcome);
    };
    const settle = (fault?: unknown): void => {
      this.#children.delete(session);
      this.#tries.set(session, tries + 1);
      this.#fault = isCancellation(fault) ? undefined : fault;
      this.#ended = true;
      // Work that has started goes ahead of new work.
      this.input = { ...this.input, step: { ...step, rank: step.rank % NEW_WORK_RANK } };
    };
    scope.run(run).then(() => settle(), settle);
  }
}
