import { globSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { issueOfBranch } from '../../../core/names.ts';
import type { Fault, Intercepted, LocalGitHub, Write } from '../../github/local-github.ts';
import type { Webhook } from '../../github/observations.ts';
import type { WebhookFault } from '../../github/webhooks.ts';
import { type Failure, type ModelCall, nodeOf, type Reply } from '../../model/script.ts';
import { issueOf } from '../agent-script.ts';
import { REPO } from '../fixtures.ts';
import { isProcessFault, type PlannedFault } from './plan.ts';
import { type FaultContext, ProcessFaults } from './process-faults.ts';
import { type FaultSchedule, variantOf } from './schedule.ts';

/** This many webhooks are kept back, and then sent newest first. */
const REORDERED = 4;
/** The first makes steps give up their slots, and the second counts as an outage. */
const HANGS_MS = [3000, 18_000];

const STREAM_ERRORS: Failure[] = (['first', 'after-output'] as const).flatMap((inStream) => [
  { kind: 'no-credit', inStream },
  { kind: 'rate-limit', inStream, retryAfter: 1 },
  { kind: 'overloaded', inStream },
]);

/** Sits between Control and its GitHub and model, counts what passes, and fires each fault when it is due. */
export class FaultInjector {
  readonly #github: LocalGitHub;
  readonly #schedule: FaultSchedule;
  readonly #processes: ProcessFaults;
  readonly #storePath: string;
  #held: { count: number; release(): Promise<void> } | undefined;
  readonly #hangs: Promise<void>[] = [];

  constructor(github: LocalGitHub, context: FaultContext) {
    this.#github = github;
    this.#schedule = context.schedule;
    this.#storePath = context.cluster.storePath;
    this.#processes = new ProcessFaults(context);
    github.intercept((request) => (request.phase === 'before' ? this.#onRequest(request) : this.#onReply(request)));
    github.interceptWebhooks((webhook) => this.#onWebhook(webhook));
  }

  /** Whether a process is down or frozen. */
  get busy(): boolean {
    return this.#processes.busy;
  }

  /** Returns what the model answers instead of `reply`, or that same reply once it may go. */
  async onModelCall(call: ModelCall, reply: Reply): Promise<Reply> {
    const [issue, node] = [issueOf(call), nodeOf(call)];
    const failure = this.#schedule.next('call');
    if (failure?.kind === 'model-stream-error') {
      const fail = variantOf(failure, STREAM_ERRORS);
      this.#schedule.fired(failure, `${fail.kind}, ${fail.inStream}, in a reply for #${issue}`);
      return { fail, ...(fail.inStream === 'after-output' && { usage: reply.usage }) };
    }
    if (failure) {
      const fail =
        failure.kind === 'model-429' ? { status: 429, retryAfter: 1 } : { status: variantOf(failure, [500, 502, 503]) };
      this.#schedule.fired(failure, `${fail.status} to a call for #${issue}`);
      return { fail };
    }

    const fault = 'result' in reply && this.#schedule.next('turn');
    if (!fault) return reply;
    let closed = false;
    void call.closed.then(() => {
      closed = true;
    });
    const what = `the last call of a turn of #${issue}${node ? `, node ${node}` : ''}`;
    await this.#processes.inject(fault, { what, issue, node, isOver: () => closed });
    return reply;
  }

  /** Fires no more faults, and returns when none is in effect. */
  async heal(): Promise<void> {
    this.#schedule.close();
    await Promise.all([this.#processes.idle(), this.#releaseWebhooks(), ...this.#hangs]);
  }

  #onRequest({ route }: Intercepted): Fault | undefined {
    const fault = this.#schedule.next('request');
    if (!fault) return undefined;
    if (fault.kind === 'repository-hangs') {
      const ms = variantOf(fault, HANGS_MS);
      this.#schedule.fired(fault, `for ${ms / 1000} s, from ${route}`);
      this.#hangs.push(sleep(ms).then(this.#github.hangRepository(REPO)));
      return undefined;
    }
    if (fault.kind === 'github-429') {
      const retryAfter = variantOf(fault, [1, 2]);
      this.#schedule.fired(fault, `for ${retryAfter} s, from ${route}`);
      this.#github.rateLimit({ status: 429, retryAfter });
      return undefined;
    }
    const status = variantOf(fault, [500, 502, 503]);
    this.#schedule.fired(fault, `${status} to ${route}`);
    return { status };
  }

  async #onReply({ writes }: Intercepted): Promise<Fault | undefined> {
    // Only a write that makes something can make it twice, and edits of the status would outnumber those.
    const write = writes.find(({ kind }) => kind !== 'comment.edited');
    const fault = write && this.#schedule.next('write');
    if (!fault) return undefined;
    const what = `after ${write.kind} on ${write.ref ?? (write.number ? `#${write.number}` : write.name)}`;
    if (isProcessFault(fault.kind)) {
      await this.#processes.inject(fault, { what, isOver: () => false });
      return 'drop';
    }
    if (fault.kind === 'file-damaged') {
      const key = damageFile(this.#storePath, this.#github, fault, write);
      if (key) this.#schedule.fired(fault, `${key}, ${what}`);
      else this.#schedule.putBack({ ...fault, variant: fault.variant + 1 });
      return undefined;
    }
    const loss = variantOf<Fault>(fault, ['drop', 'cut', { status: 502 }]);
    this.#schedule.fired(fault, `${typeof loss === 'string' ? loss : loss.status} ${what}`);
    return loss;
  }

  #onWebhook({ event, action, payload }: Webhook): WebhookFault | undefined {
    if (this.#held && ++this.#held.count >= REORDERED) queueMicrotask(() => void this.#releaseWebhooks());
    // Control does not wait for any other webhook.
    const { sender } = payload as { sender?: { login: string } };
    const wakesAnIssue = ['maintainer', 'triager', 'colleague'].includes(sender?.login ?? '') && action !== 'opened';
    const fault = wakesAnIssue && this.#schedule.next('webhook');
    if (!fault) return undefined;
    this.#schedule.fired(fault, `${event}.${action}`);
    if (fault.kind !== 'webhooks-reordered') return fault.kind === 'webhook-dropped' ? 'lose' : 'double';
    this.#held ??= { count: 1, release: this.#github.holdWebhooks() };
    return undefined;
  }

  async #releaseWebhooks(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    await held?.release();
  }
}

const KEPT_BYTES = 10;

/**
 * Cuts a stored document short, and returns its key. It is the record of the pull request's Issue where the write was
 * about one, as no session of that Issue runs then.
 */
function damageFile(store: string, github: LocalGitHub, fault: PlannedFault, { number }: Write): string | undefined {
  const { id } = github.repository(REPO);
  const pull = github.pulls(REPO).find((each) => each.number === number);
  const others = [`journals/issue-${id}-${number ?? '*'}`, 'days/*', `watched/${id}`];
  const key = pull ? `records/issue-${id}-${issueOfBranch(pull.head)}` : variantOf(fault, others);
  const [file] = globSync(`${key}~document/text-*`, { cwd: store });
  try {
    if (file) truncateSync(join(store, file), KEPT_BYTES);
    return file?.split('~')[0];
  } catch {
    // Control has just replaced it.
    return undefined;
  }
}
