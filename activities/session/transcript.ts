import { limitAsync } from 'es-toolkit';
import type { AgentEvent } from '../../adapters/agents/agent.ts';
import { roleId } from '../../core/issue/role.ts';
import { keys } from '../../core/store-keys.ts';
import type { Attempt } from './attempt.ts';

const MAX_CHARACTERS = 10 * 1024 * 1024;

/** What the agent said and ran in one attempt. It reaches the store in chunks as it grows. */
export class Transcript {
  readonly #attempt: Attempt;
  #lines: string[] = [];
  #characters = 0;
  #chunks = 0;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  add(event: AgentEvent): void {
    if (this.#characters > MAX_CHARACTERS) return;
    const { ports, session } = this.#attempt;
    this.#characters += event.text.length + 100;
    const text = this.#characters > MAX_CHARACTERS ? '[The transcript is cut here.]' : ports.redactor.scrub(event.text);
    this.#lines.push(`${JSON.stringify({ at: new Date().toISOString(), session: session.number, ...event, text })}\n`);
  }

  /** Set-up and the turn each have a loop that calls this. */
  readonly flush = limitAsync(async () => {
    const { ports, watch, id } = this.#attempt;
    const count = this.#lines.length;
    if (count === 0) return;
    const key = keys.transcript(watch.record, id.number, this.#chunks, roleId(id.role));
    await ports.store.write(key, this.#lines.join(''));
    this.#lines = this.#lines.slice(count);
    this.#chunks += 1;
  }, 1);
}
