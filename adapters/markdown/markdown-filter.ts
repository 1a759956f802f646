import { LRUCache } from 'lru-cache';
import { Piscina } from 'piscina';
import { withoutInvisible } from '../../core/invisible.ts';
import { codeBlock, plain, visible } from '../../core/wording/markdown.ts';
import { clip } from '../../core/wording/text.ts';
import type { Element } from './elements.ts';
import type { Links } from './find-links.ts';
import type { Jobs, Task } from './thread.ts';

const TIMEOUT_MS = 10_000;
const IDLE_MS = 30_000;
const REMEMBERED = { max: 200, ttl: 10 * 60_000 };

/** Nothing can be hidden without one of these. */
const MARKUP = /[<[|$&]|```|~~~/;

/** A text with none of these renders as its characters. */
const FORMATTING = /[*_`#<[|~\\&=]|--|:\/\/|GH-/i;
const LINKING = /!\[|<img|#\d|GH-\d|\/(issues|pull)\/\d/i;

/** Parses Markdown without holding up the process. */
export class MarkdownFilter {
  readonly #timeout: number;
  readonly #pool = new Piscina<Task, unknown>({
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
    const shown = await this.#run('removeHidden', markdown);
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

  /** The first `length` characters of an agent's Markdown, to render and do nothing. At most about twice as long. */
  async harmless(markdown: string, length: number): Promise<string> {
    const text = clip(visible(markdown).trim(), length);
    const result = FORMATTING.test(text) ? await this.#run('makeHarmless', text) : plain(text);
    return result !== undefined && result.length <= 2 * length ? result : codeBlock(text);
  }

  /** For a text that `shown` has given. */
  async links(markdown: string): Promise<Links> {
    return (LINKING.test(markdown) && (await this.#run('findLinks', markdown))) || { images: [], references: [] };
  }

  /** A text that is too complex stays as it was written. */
  async elements(markdown: string): Promise<Element[]> {
    return (await this.#run('toElements', markdown)) ?? [{ tag: 'pre', children: [markdown] }];
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  /** Undefined when the text takes too long. */
  #run<Job extends keyof Jobs>(job: Job, markdown: string): Promise<ReturnType<Jobs[Job]> | undefined> {
    return this.#pool.run({ job, markdown, timeout: this.#timeout }) as Promise<ReturnType<Jobs[Job]> | undefined>;
  }
}
