import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  isCancellation,
  setCurrentDetails,
  setHandler,
  sleep,
} from '@temporalio/workflow';
import { backoff } from '../core/backoff.ts';
import { ISSUE_SIGNALS, WAITING_FOR_SLOT } from '../core/messages.ts';
import { issueId } from '../core/names.ts';
import { NEW_WORK_RANK } from '../core/queue/state.ts';
import type { NodeSession } from '../core/step.ts';
import type { GraphInput } from '../core/workflow-inputs.ts';
import { persistent } from './activities.ts';
import { mustContinueAsNew, notify } from './messaging.ts';
import { runAsChild } from './session.ts';

interface Child {
  node: string | undefined;
  scope: CancellationScope;
  /** Undefined once it runs. */
  waiting: string | undefined;
}

/** Keeps the sessions that the Issue's record has open for the nodes running, and ends when there is none. */
export async function graph(input: GraphInput): Promise<void> {
  const crew = new Crew(input);
  try {
    while (!crew.mustContinue) if (!(await crew.work())) return;
  } finally {
    await CancellationScope.nonCancellable(() => crew.stop());
  }
  if (!CancellationScope.current().consideredCancelled) await continueAsNew<typeof graph>(crew.input);
}

class Crew {
  input: GraphInput;
  readonly #children = new Map<number, Child>();
  /** By session: how often its workflow has ended while the record kept it open. */
  readonly #tries = new Map<number, number>();
  #dirty = false;
  #ended = false;
  #fault: unknown;
  #told: string | undefined = WAITING_FOR_SLOT;

  constructor(input: GraphInput) {
    this.input = input;
    setHandler(defineSignal(ISSUE_SIGNALS.wake), () => {
      this.#dirty = true;
    });
    setHandler(defineSignal<[unknown, number]>(ISSUE_SIGNALS.waiting), (reason, session) => {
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
    return reasons.includes(undefined) ? undefined : (reasons[0] ?? this.#told);
  }

  /** One look at the record, and the wait until the next is due. False when nothing is left to run. */
  async work(): Promise<boolean> {
    const { issue, timing } = this.input;
    const hasEnded = this.#ended;
    this.#dirty = this.#ended = false;
    const open = await persistent(timing, 'See which nodes can run').openNodes(issue);
    if (hasEnded) await notify(issueId(issue), ISSUE_SIGNALS.wake);
    // A session that ended meanwhile has outdated the list.
    if (this.#ended) return true;
    // Alone, a fault is for the Issue's workflow, which backs off and asks a person in the end.
    if (this.#fault && this.#children.size === 0) throw this.#fault;
    if (open.length + this.#children.size === 0) return false;

    for (const [session, { scope }] of this.#children)
      if (!open.some((each) => each.session === session)) scope.cancel();
    for (const each of open) if (!this.#children.has(each.session)) this.#start(each);
    setCurrentDetails(`Nodes: ${[...this.#children.values()].map(({ node }) => node).join(', ')}`);
    for (const isDue = (): boolean => this.#dirty || this.#ended || this.mustContinue; !isDue(); ) {
      await condition(() => isDue() || this.#waiting !== this.#told);
      if (this.#waiting === this.#told) continue;
      this.#told = this.#waiting;
      await notify(issueId(issue), ISSUE_SIGNALS.waiting, this.#told ?? null);
    }
    return true;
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
    this.#children.set(session, { node: node.node, scope, waiting: this.#told });
    const run = async (): Promise<void> => {
      const wait = Math.max(notBefore - Date.now(), tries > 0 ? backoff(timing.backoff, tries) : 0);
      if (wait > 0) await sleep(wait);
      await runAsChild({ ...this.input, step: { ...step, ...node, name: 'session' } });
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
