import type { AgentEvent } from '../../adapters/agents/agent.ts';
import type { Screen, Style } from '../../adapters/screen.ts';
import { Records } from '../../adapters/store/records.ts';
import type { Store } from '../../adapters/store/store.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import type { IssueStatus, Phase } from '../../core/messages.ts';
import type { IssueRef } from '../../core/names.ts';
import type { Verdict } from '../../core/record/work.ts';
import { keys } from '../../core/store-keys.ts';
import { GraphNarrator } from './graph-narrator.ts';
import { showEvent } from './transcript-view.ts';

const STYLES: Partial<Record<Phase, Style>> = {
  'in-review': 'green',
  done: 'green',
  'needs-you': 'red',
  stopped: 'red',
};

/** Every session passes through the queue, which is news only when it stays there. */
const QUEUE_IS_NEWS_MS = 3000;

interface Excerpt {
  node?: string;
  /** The key of the first chunk to leave out. */
  before?: string;
  screen?: Pick<Screen, 'detail'>;
}

/** Tells what has happened to an Issue since the last look, from its status and what is in the store. */
export class Narrator {
  readonly #store: Store;
  readonly #issue: IssueRef;
  readonly #progress: Screen;
  readonly #nodes: GraphNarrator;
  readonly #told = new Set<string>();
  #status = { text: '', since: 0, told: false };

  constructor(store: Store, issue: IssueRef, progress: Screen) {
    this.#store = store;
    this.#issue = issue;
    this.#progress = progress;
    this.#nodes = new GraphNarrator(progress, (node, screen) => this.#transcript({ node, screen }));
  }

  /** One look may span several steps, so what has ended is told before what has begun. */
  async tell(status: IssueStatus): Promise<void> {
    const { work } = await new Records(this.#store).load(this.#issue);
    if (work?.graph) await this.#nodes.tell(work.graph);
    const finished = work?.hold?.result ?? work?.candidate?.result;
    if (work?.graph?.integrated && work.candidate) {
      if (this.#isNew('fan-in'))
        this.#progress.step('fan-in', "Control has joined the writers' changes in one commit.");
    } else if (finished !== undefined) {
      await this.#transcript({ before: keys.transcript(this.#issue, finished + 1, 0) });
      if (this.#isNew(`result ${finished}`)) await this.#result(finished);
    }
    if (work?.verdict && this.#isNew(`verdict ${work.verdict.sha}`)) await this.#verdict(work.verdict);
    // The nodes have told these in more detail.
    if (!work?.graph || !['queued', 'working'].includes(status.phase)) this.#phase(status);
    await this.#transcript({});
  }

  #isNew(name: string): boolean {
    return !this.#told.has(name) && !!this.#told.add(name);
  }

  #phase({ phase, reason }: IssueStatus): void {
    const text = `${phase} ${reason}`;
    if (text !== this.#status.text) this.#status = { text, since: Date.now(), told: false };
    if (this.#status.told || (phase === 'queued' && Date.now() < this.#status.since + QUEUE_IS_NEWS_MS)) return;
    this.#status.told = true;
    this.#progress.step(phase, reason, STYLES[phase]);
  }

  async #transcript({ node, before, screen = this.#progress }: Excerpt): Promise<void> {
    for (const { key } of await this.#store.list(keys.transcripts(this.#issue, node))) {
      if ((before && key >= before) || !this.#isNew(key)) continue;
      const lines = (await this.#store.read(key))?.split('\n').filter(Boolean) ?? [];
      for (const line of lines) showEvent(JSON.parse(line) as AgentEvent, screen);
    }
  }

  async #result(fence: number): Promise<void> {
    const stored = await this.#store.read(keys.result(this.#issue, fence));
    if (!stored) return;
    const { status, summary, question } = JSON.parse(stored) as AgentResult;
    if (summary) this.#progress.step('agent says', summary);
    if (status !== 'done' && question) this.#progress.step('agent asks', question, 'yellow');
  }

  async #verdict({ sha, passed, checks, rejection }: Verdict): Promise<void> {
    for (const check of checks) {
      this.#progress.detail(
        `${check.passed ? '✓' : '✗'} ${check.command} ${check.outcome}`,
        check.passed ? 'green' : 'red',
      );
    }
    if (passed || rejection) return;
    const log = (await this.#store.read(keys.verifyLog(this.#issue, sha))) ?? '';
    this.#progress.detail(log.replace(/^/gm, '  '), 'dim', { keep: 'last' });
  }
}
