import { join } from 'node:path';
import { shortDigest } from '../../adapters/digest.ts';
import { changesBetween, strayPaths } from '../../adapters/git/changes.ts';
import { withMarkers } from '../../adapters/git/merge.ts';
import { saveMessage } from '../../adapters/store/messages.ts';
import { saveResult } from '../../adapters/store/results.ts';
import { CheckoutError } from '../../adapters/workspaces/checkout.ts';
import { TREE_FILE } from '../../adapters/workspaces/inside/names.mjs';
import type { SavedWork } from '../../adapters/workspaces/workspace.ts';
import type { AgentResult } from '../../config/agent-result.ts';
import type { NodeEnd } from '../../core/graph/ends.ts';
import { writePathsFor } from '../../core/graph/fan-in.ts';
import { isIntegrator, isWriter, type NodeSpec } from '../../core/graph/spec.ts';
import type { NodeChange, NodeResult } from '../../core/graph/state.ts';
import { sentBackNote, strayNote } from '../../core/wording/node-prompt.ts';
import { listSome, oneLine } from '../../core/wording/text.ts';
import { storeCandidate } from '../candidate.ts';
import { type CheckContext, checkCommit, identityOf } from '../checks.ts';
import type { Base } from '../origin.ts';
import type { Attempt, FinishedState } from '../session/attempt.ts';
import { saveCheckpoint } from '../session/checkpoints.ts';
import { failOnBadFiles } from '../session/collect.ts';
import { stageChange } from './compose.ts';
import { nodeOf, openStaging } from './start-node.ts';
import { importWork } from './visible-part.ts';

const LISTED_PATHS = 100;

/** Why Control rejects a node's result. */
interface Objection {
  kind: 'strayed' | 'sent-back' | 'final';
  reason: string;
  /** What the node is told, if it gets another chance. */
  note: string;
}

/** The results of Control's own checks. */
interface Finding {
  objection?: Objection | undefined;
  change?: NodeChange | undefined;
  changed?: string[];
  checks?: string[];
}

/** Judges a node's finished turn by its real diff, the repository's hook and its own focused checks. */
export async function collectNode(attempt: Attempt, base: Base, state: FinishedState): Promise<NodeEnd> {
  const said = state.finished.result;
  const { ports, watch, id } = attempt;
  const { spec } = nodeOf(attempt).node;
  let finding: Finding = {};
  try {
    const saved = await saveCheckpoint(attempt, state);
    if (!ownObjection(spec, said)) finding = await examine(attempt, base, said, saved);
  } catch (error) {
    return failOnBadFiles(attempt, error);
  }
  const { objection = ownObjection(spec, said), change, changed, checks } = finding;
  const stored = { ...said, report: said.report && { ...said.report, changed, checks } };
  await saveResult(ports, watch.record, id.number, stored);

  const isRejection = spec.kind === 'verifier' && objection?.kind === 'final' && said.status === 'done';
  const result: NodeResult = {
    outcome: objection ? (isRejection ? 'rejected' : 'failed') : 'passed',
    reason: ports.redactor.line(objection?.reason ?? said.summary, 500),
    report: id.number,
    digest: shortDigest([stored, change?.digest]),
    change,
    proposals: (said.report?.proposals ?? []).map((proposal) => oneLine(proposal, 200)),
  };
  if (!objection || objection.kind === 'final') return { kind: 'reported', result };
  const note = `sent-back-${id.number}`;
  await saveMessage(ports.store, watch.record, note, ports.redactor.scrub(objection.note));
  return { kind: objection.kind, note, result };
}

/** What the node itself says against its work. A verifier that gives no verdict has not accepted. */
function ownObjection({ kind }: NodeSpec, { status, summary, question, report }: AgentResult): Objection | undefined {
  const final = (...words: string[]): Objection => {
    return { kind: 'final', reason: words.filter(Boolean).join(' ') || 'It gave no reason.', note: '' };
  };
  if (status !== 'done') return final(summary, question);
  if (kind !== 'verifier' || report?.verdict === 'accept') return undefined;
  if (report?.verdict) return final(summary, ...report.findings);
  const reason = 'It gave no verdict';
  return { kind: 'sent-back', reason, note: sentBackNote('Your "verdict" must be "accept" or "reject"', '') };
}

async function examine(attempt: Attempt, base: Base, said: AgentResult, saved?: SavedWork): Promise<Finding> {
  const { node } = nodeOf(attempt);
  const { spec, start, startingCommit } = node;
  if (!start || !startingCommit) throw new Error(`The node "${spec.id}" has no tree to compare with.`);
  const hook = base.policy.hooks.task_completed;
  if (!isWriter(spec) && hook.length + spec.verify.length === 0) return {};

  const ctx = await openStaging(attempt, base);
  const from = { sha: start.sha, base: startingCommit.base };
  await stageChange(ctx, from);
  const finding = saved ? await examineDiff(attempt, ctx, saved, from, start.conflicts) : {};
  if (finding.objection) return finding;

  const sha = finding.change?.sha ?? from.sha;
  if (finding.change) await storeCandidate(ctx, { sha, parents: [from.base] });

  const env = { ...identityOf(ctx.record, attempt.id), CONTROL_RESULT: JSON.stringify(said) };
  const purpose = { kind: 'node', sha, node: spec.id, session: attempt.id.session } as const;
  // The hook goes first: the node's own commands may be an agent's, and could change what it sees.
  const { checks, output, advice } = await checkCommit(ctx, sha, [...hook, ...spec.verify], { env, purpose });
  const ran = checks.filter(({ stage }) => stage === 'verify');
  const lines = ran.map(({ command, outcome }) => `${command} ${outcome}`);
  const failed = checks.find(({ passed }) => !passed);
  if (!failed) return { ...finding, checks: lines };

  const isHook = failed.stage === 'verify' && ran.length <= hook.length;
  const reason = `${isHook ? 'The task_completed hook, ' : ''}${failed.command}${isHook ? ',' : ''} ${failed.outcome}`;
  const note = sentBackNote(reason, [output, advice].filter(Boolean).join('\n'));
  // A node that cannot write cannot mend a check, but it can mend its report.
  return { checks: lines, objection: { kind: isWriter(spec) || isHook ? 'sent-back' : 'final', reason, note } };
}

async function examineDiff(
  attempt: Attempt,
  { staging }: CheckContext,
  { skipped, inSubmodules, folder }: SavedWork,
  { sha: start, base }: Pick<NodeChange, 'sha' | 'base'>,
  conflicts: string[],
): Promise<Finding> {
  const { graph, node } = nodeOf(attempt);
  if (skipped) throw new CheckoutError(skipped);
  const tree = await importWork(staging, node, join(folder, TREE_FILE));
  const sha = await staging.draft(tree, start);
  const changes = await changesBetween(staging, start, sha);
  const changed = changes.slice(0, LISTED_PATHS).map(({ path }) => oneLine(path, 200));

  const allowed = writePathsFor(graph, node);
  const unsettled = changes.filter(({ path }) => !conflicts.includes(path));
  const strays = (await strayPaths(staging, unsettled, allowed)).map((path) => oneLine(path, 200));
  if (strays.length > 0) {
    const reason = `It changed what is outside its write paths: ${listSome(strays, 5)}.`;
    return { changed, objection: { kind: 'strayed', reason, note: strayNote(strays, allowed) } };
  }
  const sendBack = (reason: string): Finding => {
    return { changed, objection: { kind: 'sent-back', reason, note: sentBackNote(reason, '') } };
  };
  const inside = inSubmodules.map((path) => oneLine(path, 200));
  if (inside.length > 0)
    return sendBack(`It changed what is inside submodules, which no commit here can hold: ${listSome(inside, 20)}`);
  const marked = await withMarkers(staging, sha, conflicts);
  if (marked.length > 0) return sendBack(`Conflict markers are left in ${listSome(marked, 20)}`);
  // The integration writer's commit stands for the whole tree, even when it added nothing.
  const hasChange = changes.length > 0 || isIntegrator(node.spec);
  return { changed, change: hasChange ? { sha, start, base, digest: shortDigest(changes) } : undefined };
}
