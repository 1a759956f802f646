import { LRUCache } from 'lru-cache';
import { Piscina } from 'piscina';
import { withoutInvisible } from '../../core/invisible.ts';
import type { Task } from './thread.ts';

const TIMEOUT_MS = 10_000;
const IDLE_MS = 30_000;
const REMEMBERED = { max: 200, ttl: 10 * 60_000 };

/** Nothing can be hidden without one of these. */
const MARKUP = /[<[|$&]|```|~~~/;

/** Gives Markdown as GitHub shows it, without holding up the process. */
export class MarkdownFilter {
  readonly #timeout: number;
  readonly #pool = new Piscina<Task, string | undefined>({
    filename: new URL('./thread.ts', import.meta.url).href,
    minThreads: 0,
    maxThreads: 2,
    idleTimeout: IDLE_MS,
    recordTiming: false,
  });
  readonly #known = new LRUCache<string, { shown: string | undefined }>(REMEMBERED);

  constructor(timeout = TIMEOUT_MS) {
    this.#timeout = timeout;
  }

  /** Undefined for a text so complex that nobody can tell what GitHub shows of it. */
  async shown(markdown: string): Promise<string | undefined> {
    const visible = withoutInvisible(markdown);
    if (!MARKUP.test(visible)) return visible;
    const known = this.#known.get(markdown);
    if (known) return known.shown;
    const shown = await this.#pool.run({ markdown, timeout: this.#timeout });
    this.#known.set(markdown, { shown });
    return shown;
  }

  /** The same, but of a text that is too complex it gives the plain start, and says so. */
  async shownOrStart(markdown: string): Promise<string> {
    const shown = await this.shown(markdown);
    if (shown !== undefined) return shown;
    const [start] = withoutInvisible(markdown).split(MARKUP, 1);
    return `${start}\n\n(Control left out the rest: its Markdown is too complex to tell what GitHub shows.)`;
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}
