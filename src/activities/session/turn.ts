import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Turn, TurnEnd } from '../../adapters/agents/agent.ts';
import { agentOf } from '../../adapters/agents/agents.ts';
import type { WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import type { Config } from '../../config/control-schema.ts';
import type { Policy } from '../../config/policy.ts';
import type { Endpoint } from '../../config/secrets.ts';
import { CHALLENGE } from '../../core/contract/challenge.ts';
import { findNode } from '../../core/graph/state.ts';
import { issueName, sameName } from '../../core/names.ts';
import type { Hold } from '../../core/record/work.ts';
import { spoken } from '../../core/wording/prompt.ts';
import { formatDuration } from '../../core/wording/text.ts';
import { workspaceNotes } from '../../core/wording/workspace-notes.ts';
import { repeat, TICK_MS } from '../repeat.ts';
import { scrubbed } from '../scrubbed.ts';
import { listedNameOf } from '../services.ts';
import { type Attempt, accessOf, laneOf } from './attempt.ts';
import { readBriefing, withText } from './briefing.ts';
import { isWorthSaving, saveCheckpoint } from './checkpoints.ts';
import { Spending } from './spending.ts';
import { type Halt, Supervisor } from './supervisor.ts';
import type { Transcript } from './transcript.ts';
import { TurnServices } from './turn-services.ts';

export interface TurnPlan {
  agent: Config['agents'][string];
  endpoint: Endpoint;
  policy: Policy;
  state: WorkspaceState;
  transcript: Transcript;
  /** Called whenever the model answers. */
  onAnswer(): void;
}

export type TurnOutcome = { tokens: number } & (
  | { why: 'finished' | 'interrupted' }
  | { why: 'failed'; reason: string }
  | { why: 'service'; hold: Hold }
  | Exclude<Halt, { why: 'stall' }>
);

/** Runs the agent behind its gateway until it ends or is halted. A result is left in the workspace's state. */
export async function runTurn(attempt: Attempt, plan: TurnPlan): Promise<TurnOutcome> {
  const { services, workspace, session } = attempt;
  const { budget, recovery } = services.config;
  const spending = await Spending.open(attempt);
  const supervisor = new Supervisor(spending, { sessionMs: budget.session_time, stallMs: recovery.stall_after });
  const seen = new Set<string>();
  const beside = new TurnServices(attempt, plan);
  const end = await converse(attempt, plan, beside, { spending, supervisor, seen });
  const { tokens } = spending;
  if (beside.hold) {
    await spending.refundIfUnserved();
    return { why: 'service', hold: beside.hold, tokens };
  }

  const parsed = end.ended === 'result' ? attempt.part.form.parse(end.value) : undefined;
  if (parsed && 'result' in parsed) {
    plan.state.finished = { session: session.number, result: scrubbed(services, parsed.result), seen: [...seen] };
    Object.assign(plan.state, { altered: undefined, notRestored: undefined });
    await workspace.writeState(plan.state);
  }
  await spending.save();
  if (plan.state.finished?.session === session.number) return { why: 'finished', tokens };

  const { fault, rejection, halt = fault && ({ why: 'model', fault } as const) } = supervisor;
  if (halt?.why === 'model' || halt?.why === 'budget' || (!halt && end.ended === 'aborted'))
    await spending.refundIfUnserved();
  if (halt?.why === 'stall') {
    const reason = `it stalled, with no sign of life for ${formatDuration(recovery.stall_after)} (recovery.stall_after)`;
    return { why: 'failed', reason, tokens };
  }
  if (halt) return { ...halt, tokens };
  if (end.ended === 'aborted') return { why: 'interrupted', tokens };
  const reason = end.ended === 'failure' ? end.reason : parsed && 'problem' in parsed ? parsed.problem : '';
  return {
    why: 'failed',
    reason: rejection ? `the model endpoint refused its request (${rejection})` : reason,
    tokens,
  };
}

interface Tracking {
  spending: Spending;
  supervisor: Supervisor;
  /** The ids of the messages that have reached the conversation. */
  seen: Set<string>;
}

async function converse(attempt: Attempt, plan: TurnPlan, beside: TurnServices, tracking: Tracking): Promise<TurnEnd> {
  const { services, workspace, watch, scratch, job } = attempt;
  const { config, network } = services;
  const repo = await listedNameOf(services, watch.record);
  const { agent, endpoint, state, transcript } = plan;
  const { spending, supervisor, seen } = tracking;
  const name = attempt.agent;
  const briefing = await readBriefing(attempt, plan.policy);
  for (const id of briefing.messages) seen.add(id);
  // The change under review could bring its own settings for the reviewer.
  const trustsRepo = attempt.node?.id !== CHALLENGE && config.trusted_repos.some((trusted) => sameName(trusted, repo));
  const agentScratch = join(scratch, 'agent');
  await mkdir(agentScratch);

  // The session is counted before it can spend, so that no crash makes one free.
  await spending.save();
  const model = supervisor.access(endpoint, plan.onAnswer);
  const withEffectHosts = findNode(watch.record.work, attempt.node?.id)?.approval?.used;
  const gateway = await network.openGateway({ socketDir: scratch, repo, withEffectHosts, model });
  try {
    const box = await workspace.checkout.open(gateway, { readOnly: accessOf(attempt) === 'read' });
    const { altered = [], notRestored = [] } = state;
    const hasSetUp = accessOf(attempt) === 'write' && plan.policy.install.length + plan.policy.setup.length > 0;
    const notes = (resumed: boolean): string =>
      workspaceNotes({ resumed, hasSetUp, altered, notRestored, ...beside.facts });
    const turn = agentOf(agent.kind).startTurn({
      box,
      spawn: (argv, options) => beside.spawn(box, gateway, argv, options),
      settings: { ...agent, api: endpoint.api, trustsRepo },
      scratch: agentScratch,
      conversation: state.conversations[name],
      onConversation: (id) =>
        workspace.writeState(Object.assign(state, { conversations: { ...state.conversations, [name]: id } })),
      prompt: (resumed) => [briefing.prompt(resumed), notes(resumed)].filter(Boolean).join('\n\n'),
      resultSchema: attempt.part.form.schema,
      review: attempt.part.review?.(watch.record.work),
      onEvent: (event) => transcript.add(event),
      onActivity: () => supervisor.noteActivity(),
      quiet: { periodMs: config.recovery.quiet_period, modelIdleMs: gateway.modelIdleMs },
      signal: AbortSignal.any([job.signal, supervisor.signal]),
    });
    const stops = attend(attempt, turn, state, transcript, tracking);
    return await turn.end.finally(() => Promise.all(stops.map((stop) => stop())));
  } finally {
    await gateway.close();
    await transcript
      .flush()
      .catch((error: unknown) => services.log.warn({ issue: issueName(watch.record) }, String(error)));
  }
}

/** The chores beside a running turn. Each has its own loop, so that a slow store cannot hold up the clock. */
function attend(
  attempt: Attempt,
  turn: Turn,
  state: WorkspaceState,
  transcript: Transcript,
  { spending, supervisor, seen }: Tracking,
): (() => Promise<void>)[] {
  const { services, watch } = attempt;
  const warn = (message: string): void => services.log.warn({ issue: issueName(watch.record) }, message);
  const offered = new Set(seen);

  async function steer(): Promise<void> {
    for (const message of laneOf(attempt).messages.filter(({ id, wakes }) => wakes && !offered.has(id))) {
      const text = spoken(await withText(attempt, message));
      offered.add(message.id);
      void turn.steer(text).then((arrived) => arrived && seen.add(message.id));
    }
  }

  async function checkpoint(): Promise<void> {
    if (isWorthSaving(attempt, spending.tokens)) await saveCheckpoint(attempt, state);
  }

  return [
    repeat(TICK_MS, async () => supervisor.checkClock(), warn),
    repeat(TICK_MS, () => spending.saveIfDue(), warn),
    repeat(TICK_MS, () => transcript.flush().then(steer), warn),
    repeat(services.config.recovery.checkpoint_every, checkpoint, warn),
  ];
}
