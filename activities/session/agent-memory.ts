import type { Workspace, WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import type { ConversationNotes, Message, OpenSession } from '../../core/issue/conversation.ts';
import type { ModelRejection } from '../../core/model.ts';

/** What is known of one agent's conversation, kept with the workspace that holds it. */
export class AgentMemory {
  /** Whether this turn starts a new one because the endpoint accepts the old one no more. */
  readonly isReplaced: boolean;
  readonly #workspace: Workspace;
  readonly #state: WorkspaceState;
  readonly #agent: string;
  #heard: string[] = [];
  #isUnsaved = false;
  #wasAnswered = false;

  constructor(workspace: Workspace, state: WorkspaceState, agent: string) {
    this.#workspace = workspace;
    this.#state = state;
    this.#agent = agent;
    this.isReplaced = this.#notes.refusal === 'lasting';
  }

  get toResume(): string | undefined {
    return this.isReplaced ? undefined : this.#id;
  }

  /** Whether it replaces a refused one and has had no answer, so that yet another would begin the same. */
  get isUnansweredReplacement(): boolean {
    return this.isReplaced && !this.#wasAnswered;
  }

  /** The messages that it holds, though no finished session has consumed them. */
  get told(): string[] {
    return this.#notes.told ?? [];
  }

  /** Whether it holds the prompt of this session, or of the failed one that this repeats. */
  isBriefed({ number, after }: OpenSession): boolean {
    const { briefed } = this.#notes;
    return briefed === number || (briefed !== undefined && after !== undefined);
  }

  open(id: string): Promise<void> {
    if (id !== this.#id) this.#state.notes = { ...this.#state.notes, [this.#agent]: {} };
    this.#state.conversations = { ...this.#state.conversations, [this.#agent]: id };
    return this.#workspace.writeState(this.#state);
  }

  /**
   * An agent saves what it was told before it calls the model, so any reply shows that it is kept. A crash can still
   * tear the file's end, so until the turn has ended only the task is relied on.
   */
  noteReply(session: number, messages: Message[]): void {
    this.#heard = messages.map(({ id }) => id);
    const tasks = messages.filter(({ id, kind }) => kind === 'task' && !this.told.includes(id)).map(({ id }) => id);
    if (this.#notes.briefed !== session || tasks.length > 0)
      this.#change({ briefed: session, told: [...this.told, ...tasks] });
  }

  noteEnd(): void {
    if (this.#heard.length > 0) this.#change({ told: this.#heard });
  }

  noteAnswer(): void {
    this.#wasAnswered = true;
    if (this.#notes.refusal) this.#change({ refusal: undefined });
  }

  /** Whatever the cause, one that is refused again with no answer in between will not be accepted. */
  noteRefusal({ isLasting }: ModelRejection): void {
    this.#change({ refusal: isLasting || this.#notes.refusal ? 'lasting' : 'once' });
  }

  noteResult(): void {
    this.#change({ briefed: undefined });
  }

  async save(): Promise<void> {
    if (!this.#isUnsaved) return;
    this.#isUnsaved = false;
    await this.#workspace.writeState(this.#state);
  }

  get #id(): string | undefined {
    return this.#state.conversations[this.#agent];
  }

  get #notes(): ConversationNotes {
    return this.#state.notes?.[this.#agent] ?? {};
  }

  #change(change: ConversationNotes): void {
    this.#state.notes = { ...this.#state.notes, [this.#agent]: { ...this.#notes, ...change } };
    this.#isUnsaved = true;
  }
}
