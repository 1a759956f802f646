import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { AgentSettings, TurnEnd } from '../../adapters/agents/agent.ts';
import { agentOf } from '../../adapters/agents/agents.ts';
import { provideCommand } from '../../adapters/agents/control-command.ts';
import type { WorkspaceState } from '../../adapters/workspaces/workspace.ts';
import type { Config } from '../../config/control-schema.ts';
import type { Endpoint } from '../../config/secrets.ts';
import type { Blocker } from '../../core/issue/state.ts';
import type { ModelFault } from '../../core/model.ts';
import { sameName } from '../../core/names.ts';
import { formatDuration, paragraphs } from '../../core/wording/text.ts';
import { workspaceNotes } from '../../core/wording/workspace-notes.ts';
import type { Base } from '../origin.ts';
import { listedNameOf } from '../ports.ts';
import { scrubbed } from '../stored-text.ts';
import { AgentMemory } from './agent-memory.ts';
import { type Attempt, accessOf, conversationOf } from './attempt.ts';
import { readBriefing } from './briefing.ts';
import { TurnServices } from './set-up.ts';
import { Spending } from './spending.ts';
import { type Halt, Supervisor } from './supervisor.ts';
import { startTurnLoops, type Tracking } from './turn-loops.ts';

type Cause = Pick<Supervisor, 'halt' | 'rejection'>;

export interface TurnSetup {
  agent: Config['agents'][string];
  endpoint: Endpoint;
  base: Base;
  state: WorkspaceState;
  /** Called whenever the model answers. */
  onAnswer(): void;
  /** Asks the model something else, to tell a fault from the refusal of one request. */
  checkModel(): Promise<ModelFault | undefined>;
}

export type TurnOutcome = { tokens: number } & (
  | { why: 'finished' | 'interrupted' }
  | { why: 'failed'; reason: string; isFinal?: boolean }
  | { why: 'service'; blocker: Blocker }
  | Exclude<Halt, { why: 'stall' }>
);

/** Runs the agent behind its gateway until it ends or is halted. A result is left in the workspace's state. */
export async function runTurn(attempt: Attempt, setup: TurnSetup): Promise<TurnOutcome> {
  const { ports, workspace, session } = attempt;
  const { recovery } = ports.config;
  const spending = await Spending.open(attempt);
  const supervisor = new Supervisor(spending, ports.config);
  const memory = new AgentMemory(workspace, setup.state, attempt.agent);
  const seen = new Set<string>();
  const services = new TurnServices(attempt, setup.base.policy, setup.state);
  const end = await runAgent(attempt, setup, { services, spending, supervisor, memory, seen, delivered: new Set() });
  memory.noteEnd();
  const { tokens } = spending;
  if (services.blocker) {
    await spending.refundIfUnserved();
    return { why: 'service', blocker: services.blocker, tokens };
  }

  const parsed = end.ended === 'result' ? attempt.runner.form.parse(end.value) : undefined;
  if (parsed && 'result' in parsed) {
    setup.state.finished = { session: session.number, result: scrubbed(ports, parsed.result), seen: [...seen] };
    Object.assign(setup.state, { altered: undefined, notRestored: undefined });
    memory.noteResult();
  }
  await memory.save();
  await spending.save();
  if (setup.state.finished?.session === session.number) return { why: 'finished', tokens };

  // Its last model call may have failed too, but that did not end it.
  if (end.ended === 'failure' && end.metLimit && !supervisor.halt) return { why: 'failed', reason: end.reason, tokens };
  const { halt, rejection } =
    end.ended === 'aborted' || supervisor.halt ? supervisor : await findCause(supervisor, setup);
  if (halt?.why === 'model' || halt?.why === 'budget' || (!halt && end.ended === 'aborted'))
    await spending.refundIfUnserved();
  if (halt?.why === 'stall') {
    const reason = `it stalled, with no sign of life for ${formatDuration(recovery.stall_after)} (recovery.stall_after)`;
    return { why: 'failed', reason, tokens };
  }
  if (halt) return { ...halt, tokens };
  if (end.ended === 'aborted') return { why: 'interrupted', tokens };
  const reason = end.ended === 'failure' ? end.reason : parsed && 'problem' in parsed ? parsed.problem : '';
  if (!rejection) return { why: 'failed', reason, tokens };
  memory.noteRefusal(rejection);
  await memory.save();
  const isFinal = memory.isUnansweredReplacement;
  return { why: 'failed', reason: `the model endpoint refused its request (${rejection.detail})`, isFinal, tokens };
}

/** Should this fail, the end of the session stores it. */
async function storeResult(attempt: Attempt, value: unknown): Promise<void> {
  const { runner, ports, warn } = attempt;
  const parsed = runner.form.parse(value);
  if ('result' in parsed) await runner.storeResult?.(attempt, scrubbed(ports, parsed.result)).catch(warn);
}

/** For an agent that gave up by itself, perhaps over its last model call. */
async function findCause({ fault, rejection }: Supervisor, setup: TurnSetup): Promise<Cause> {
  if (!fault) return { halt: undefined, rejection };
  const confirmed = fault.uncertain ? await setup.checkModel() : fault;
  if (confirmed) return { halt: { why: 'model', fault: confirmed }, rejection: undefined };
  return { halt: undefined, rejection: { detail: fault.detail, isLasting: false } };
}

function settingsOf(attempt: Attempt, { agent, endpoint }: TurnSetup, trustsRepo: boolean): AgentSettings {
  const { provider_host: providerHost = new URL(endpoint.url).hostname, output_schema: outputSchema } =
    attempt.ports.config.endpoints[agent.endpoint] ?? {};
  const effort = attempt.runner.effort?.(attempt) ?? agent.effort;
  return { ...agent, effort, api: endpoint.api, providerHost, outputSchema, trustsRepo };
}

async function runAgent(attempt: Attempt, setup: TurnSetup, tracking: Tracking): Promise<TurnEnd> {
  const { ports, workspace, watch, scratch, transcript, job } = attempt;
  const { config, network } = ports;
  const repo = await listedNameOf(ports, watch.record);
  const { agent, endpoint, state } = setup;
  const { services, spending, supervisor, memory, seen, delivered } = tracking;
  const briefing = await readBriefing(attempt, setup.base, memory);
  for (const id of briefing.messages) seen.add(id);
  const trustsRepo =
    attempt.runner.trustsRepoSettings && config.trusted_repos.some((trusted) => sameName(trusted, repo));
  const agentScratch = join(scratch, 'agent');
  await mkdir(agentScratch);

  // The session is counted before it can spend, so that no crash makes one free.
  await spending.save();
  let isPrompted = false;
  const model = supervisor.access(endpoint, (isAnswer) => {
    const heard = conversationOf(attempt).messages.filter(({ id }) => seen.has(id));
    if (isPrompted) memory.noteReply(attempt.session.number, heard);
    if (!isAnswer) return;
    for (const id of briefing.messages) delivered.add(id);
    memory.noteAnswer();
    setup.onAnswer();
  });
  const withEffectHosts = attempt.runner.reachesEffectHosts?.(attempt);
  const commands = attempt.runner.answerCommand?.bind(undefined, attempt);
  const gateway = await network.openGateway({ socketDir: scratch, repo, withEffectHosts, model, commands });
  try {
    const sandbox = await workspace.checkout.open(gateway, { readOnly: accessOf(attempt) === 'read' });
    const { altered = [], notRestored = [] } = state;
    const hasSetUp =
      accessOf(attempt) === 'write' && setup.base.policy.install.length + setup.base.policy.setup.length > 0;
    const followsRefusal = memory.isReplaced && accessOf(attempt) === 'write';
    // A refusal may quote what was refused.
    const lastFailure = memory.isReplaced ? undefined : attempt.session.after?.reason;
    const notes = (resumed: boolean): string =>
      workspaceNotes({ resumed, hasSetUp, followsRefusal, lastFailure, altered, notRestored, ...services.facts });
    const { mounts = [], env = {} } = commands ? await provideCommand(sandbox, agentScratch) : {};
    const turn = agentOf(agent.kind).startTurn({
      sandbox,
      spawn: (argv, options) =>
        services.spawn(sandbox, gateway, argv, {
          ...options,
          mounts: [...(options.mounts ?? []), ...mounts],
          env: { ...options.env, ...env },
        }),
      settings: settingsOf(attempt, setup, trustsRepo),
      scratch: agentScratch,
      conversation: memory.toResume,
      onConversation: (id) => memory.open(id),
      prompt: (resumed) => {
        isPrompted = true;
        return paragraphs(briefing.prompt(resumed), notes(resumed));
      },
      images: briefing.images,
      resultSchema: attempt.runner.form.schema,
      review: attempt.runner.review?.(attempt),
      onResult: (value) => storeResult(attempt, value),
      onEvent: (event) => transcript.add(event),
      onActivity: () => supervisor.noteActivity(),
      quiet: { periodMs: config.recovery.quiet_period, modelIdleMs: gateway.modelIdleMs },
      signal: AbortSignal.any([job.signal, supervisor.signal]),
    });
    const stops = startTurnLoops(attempt, turn, state, tracking);
    return await turn.end.finally(() => Promise.all(stops.map((stop) => stop())));
  } finally {
    await gateway.close();
    await transcript.flush().catch(attempt.warn);
  }
}
