import { limitAsync } from 'es-toolkit';
import type { AgentEvent } from '../../adapters/agents/agent.ts';
import type { AttemptId } from '../../core/issue/events.ts';
import { roleId } from '../../core/issue/role.ts';
import type { IssueRef } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import type { Ports } from '../ports.ts';

const MAX_CHARACTERS = 10 * 1024 * 1024;

/** What the agent said and ran in one attempt. It reaches the store in chunks as it grows. */
export class Transcript {
  readonly #ports: Ports<'store' | 'redactor'>;
  readonly #issue: IssueRef;
  readonly #id: AttemptId;
  #lines: string[] = [];
  #characters = 0;
  #chunks = 0;

  constructor(ports: Ports<'store' | 'redactor'>, issue: IssueRef, id: AttemptId) {
    this.#ports = ports;
    this.#issue = issue;
    this.#id = id;
  }

  add(event: AgentEvent): void {
    if (this.#characters > MAX_CHARACTERS) return;
    const [{ redactor }, { session }] = [this.#ports, this.#id];
    this.#characters += event.text.length + 100;
    const text = this.#characters > MAX_CHARACTERS ? '[The transcript is cut here.]' : redactor.scrub(event.text);
    this.#lines.push(`${JSON.stringify({ at: new Date().toISOString(), session, ...event, text })}\n`);
  }

  /** Set-up and the turn each have a loop that calls this. */
  readonly flush = limitAsync(async () => {
    const count = this.#lines.length;
    if (count === 0) return;
    const key = keys.transcript(this.#issue, this.#id.number, this.#chunks, roleId(this.#id.role));
    await this.#ports.store.write(key, this.#lines.join(''));
    this.#lines = this.#lines.slice(count);
    this.#chunks += 1;
  }, 1);
}
