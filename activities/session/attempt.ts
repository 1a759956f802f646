import type { TurnRequest } from '../../adapters/agents/agent.ts';
import type { CommandAnswer } from '../../adapters/gateway/commands.ts';
import type { Mirror } from '../../adapters/git/mirror.ts';
import type { FinishedTurn, Workspace, WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import type { AgentResult, ResultForm } from '../../config/agent-result.ts';
import type { Conversation, OpenSession } from '../../core/issue/conversation.ts';
import type { AttemptId, Unfinished } from '../../core/issue/events.ts';
import { participantIn } from '../../core/issue/participants.ts';
import type { IssueRecord } from '../../core/issue/record.ts';
import { type Access, roleId } from '../../core/issue/role.ts';
import type { Effort } from '../../core/model.ts';
import { withProfile } from '../../core/profile.ts';
import type { Budget } from '../../core/settings.ts';
import type { StepEnd } from '../../core/step.ts';
import type { PromptFacts } from '../../core/wording/prompt.ts';
import type { CheckPorts } from '../checks.ts';
import type { Job } from '../job.ts';
import type { Base, BasePorts } from '../origin.ts';
import type { Ports } from '../ports.ts';
import type { RecordWatch } from '../record-watch.ts';
import type { Preflight } from './preflight.ts';
import type { Transcript } from './transcript.ts';

type AgentPorts = Ports<'endpoints' | 'markdown' | 'callProvider' | 'newestConfig'> & { preflight: Preflight };
export type SessionPorts = BasePorts & CheckPorts & AgentPorts & Ports<'records' | 'mirrors' | 'temporal' | 'log'>;

/** One try at running a session on this host. */
export interface Attempt {
  ports: SessionPorts;
  /** Its signal also aborts when the run is stopped, or when a newer attempt has taken over. */
  job: Job;
  watch: RecordWatch;
  id: AttemptId;
  session: OpenSession;
  runner: RoleRunner;
  agent: string;
  scratch: string;
  mirror: Mirror;
  workspace: Workspace;
  transcript: Transcript;
  /** What the workspace was built from, and the last tree whose diff was stored. */
  diffed: { base?: Base; tree?: string };
  warn(problem: unknown): void;
}

/** What every prompt is made from. */
export type CommonFacts = Pick<
  PromptFacts,
  'issue' | 'session' | 'interrupted' | 'briefed' | 'instructions' | 'messages'
>;

/** A workspace's state once its turn has ended with a result. */
export type FinishedState = WorkspaceState & { finished: FinishedTurn };

export type Prompt = (resumed: boolean) => string;

/** What differs between the sessions of one role and another. `roles.ts` has one for each. */
export interface RoleRunner {
  form: ResultForm;
  /** It works on a tree that Control has put together for it, not in the Issue's own workspace. */
  hasOwnTree: boolean;
  /** Whether the agent may load the repository's own settings, where the operator allows that. */
  trustsRepoSettings: boolean;
  access(attempt: Attempt): Access;
  /** For a role whose workspace can hold earlier edits while it may only read. */
  mayHaveEdits?(attempt: Attempt): boolean;
  /** In place of the agent's own. */
  effort?(attempt: Attempt): Effort | undefined;
  reachesEffectHosts?(attempt: Attempt): boolean;
  /** Runs the whole session, if this one needs no agent. */
  withoutAgent?(attempt: Attempt): Promise<StepEnd> | undefined;
  /** For a role whose result is all its work: stores it the moment it is known, where any host finds it. */
  storeResult?(attempt: Attempt, result: AgentResult): Promise<void>;
  /** Ends the session with what an earlier attempt stored so, if there is any. */
  concludeFromStore?(attempt: Attempt): Promise<StepEnd | undefined>;
  /** Each of these two returns an end when the session must not go on. */
  beforeWorkspace?(attempt: Attempt, base: Base, isPaidFor: boolean): Promise<StepEnd | undefined>;
  beforeTurn?(attempt: Attempt, base: Base): Promise<StepEnd | undefined>;
  /** For a role that may see only a part of the repository: the base that its workspace is built from. */
  narrow?(attempt: Attempt, base: Base): Promise<Base | undefined>;
  /** For a role whose agent can give Control commands while it runs. */
  answerCommand?(attempt: Attempt, name: string, text: string): Promise<CommandAnswer>;
  /** Set when the agent is to use its own review, not take a turn. */
  review?(attempt: Attempt): TurnRequest['review'];
  brief(attempt: Attempt, common: CommonFacts, base: Base): Promise<Prompt>;
  /** Each of these two applies the event that says how the session ended. */
  conclude(attempt: Attempt, base: Base, state: FinishedState): Promise<StepEnd>;
  giveUp(attempt: Attempt, end: Unfinished): Promise<StepEnd>;
}

export function conversationOf({ watch, id }: Attempt, record: IssueRecord = watch.record): Conversation {
  const found = participantIn(record, id.role);
  if (!found) throw new Error(`The role "${roleId(id.role)}" is no longer part of the work.`);
  return found.conversation;
}

/** Unlike its other settings, an attempt's budget follows a reload. */
export function budgetOf({ ports, watch }: Attempt): Budget {
  return withProfile(ports.newestConfig(), watch.record.run).budget;
}

export function accessOf(attempt: Attempt): Access {
  return attempt.runner.access(attempt);
}

export function failed({ ports }: Attempt, reason: string, isFinal?: boolean): Unfinished {
  return { kind: 'failed', reason: ports.redactor.line(reason), isFinal };
}
