import type { Image } from '../../core/issue/conversation.ts';

/** Its promise says whether it was delivered. */
type Waiting = PromiseWithResolvers<boolean> & { text: string; images: Image[] };
type Send = (text: string, images: Image[]) => Promise<void>;

/** Queues messages until the agent accepts them, and reports which of them reached the conversation. */
export class Steering {
  readonly #waiting = new Set<Waiting>();
  #send: Send | undefined;
  #closed = false;

  get isOpen(): boolean {
    return this.#send !== undefined;
  }

  add(text: string, images: Image[]): Promise<boolean> {
    if (this.#closed) return Promise.resolve(false);
    const message = { text, images, ...Promise.withResolvers<boolean>() };
    this.#waiting.add(message);
    this.#deliver(message);
    return message.promise;
  }

  open(send: Send): void {
    this.#send = send;
    for (const message of this.#waiting) this.#deliver(message);
  }

  /** Returns the waiting message that this text is, if it is one. */
  noteMessage(text: string): string | undefined {
    const message = [...this.#waiting].find((each) => each.text.trim() === text.trim());
    if (message) this.#settle(message, true);
    return message?.text;
  }

  close(): void {
    this.#closed = true;
    for (const message of this.#waiting) this.#settle(message, false);
  }

  #deliver(message: Waiting): void {
    this.#send?.(message.text, message.images).catch(() => this.#settle(message, false));
  }

  #settle(message: Waiting, isDelivered: boolean): void {
    this.#waiting.delete(message);
    message.resolve(isDelivered);
  }
}
