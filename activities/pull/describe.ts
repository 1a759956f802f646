import { shortDigest } from '../../adapters/digest.ts';
import { rerunFailedJobs } from '../../adapters/github/actions.ts';
import type { RepoApi } from '../../adapters/github/client.ts';
import { editPull, type GitHubPull, readPull } from '../../adapters/github/pulls.ts';
import { readResult } from '../../adapters/store/results.ts';
import { currentTitle, ownTitlesOf } from '../../core/issue/description.ts';
import type { IssueRecord, Work } from '../../core/issue/record.ts';
import type { Verdict } from '../../core/issue/state.ts';
import { type CommitInput, NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import {
  agentsTextIn,
  changeTitle,
  type Describing,
  MAX_DESCRIPTION,
  updatedBody,
} from '../../core/wording/description.ts';
import type { Job } from '../job.ts';
import type { Ports } from '../ports.ts';

type DescribePorts = Ports<'store' | 'markdown'>;

/** What a description is made from. */
export async function readDescribing(ports: DescribePorts, record: IssueRecord, verdict: Verdict): Promise<Describing> {
  const { description, change } = record.work;
  const result = description?.result ?? (record.work.delivery.pull ? undefined : change.candidate?.result);
  const summary = result === undefined ? undefined : (await readResult(ports, record, result))?.summary;
  const text = summary === undefined ? undefined : await ports.markdown.harmless(summary, MAX_DESCRIPTION);
  return { record, verdict, text, digest: shortDigest };
}

/** The title that the pull request should get, unless it has that one or a person's. */
export function newTitle(work: Work, pull: GitHubPull): string | undefined {
  const title = changeTitle(currentTitle(work));
  const isOwn = ownTitlesOf(work).some((own) => changeTitle(own) === changeTitle(pull.title));
  return isOwn && title !== pull.title ? title : undefined;
}

/** Brings the title and the description up to date. */
export async function ensureDescribed(api: RepoApi, pull: GitHubPull, describing: Describing): Promise<void> {
  const title = newTitle(describing.record.work, pull);
  const body = updatedBody(pull.body, describing);
  if (title || body !== pull.body) await editPull(api, pull.number, { title, body });
}

/** Edits the pull request after a session that changed only its title or description. */
export async function describe(
  ports: DescribePorts & Ports<'records' | 'github'>,
  job: Job,
  { issue }: CommitInput,
): Promise<StepEnd> {
  const record = await ports.records.load(issue);
  const { description, delivery } = record.work;
  const { pull: known, verdict, head } = delivery;
  if (!description?.due || !known || !verdict) return NOT_NEEDED;
  const { attempt, mendsCi } = description.due;
  const api = ports.github(record.repo, job);
  const [pull, describing] = await Promise.all([readPull(api, known.number), readDescribing(ports, record, verdict)]);
  // Stored before the edit, as a later try would find nothing to change.
  const differs =
    newTitle(record.work, pull) !== undefined ||
    agentsTextIn(updatedBody(pull.body, describing)) !== agentsTextIn(pull.body);
  if (differs) await ports.records.apply(issue, { type: 'describe-started', attempt });
  await ensureDescribed(api, pull, describing);
  const isEdited = differs || description.due.isStarted === true;
  // Not every workflow runs again when a pull request is edited.
  if (isEdited && mendsCi && head?.repairing) await rerunFailedJobs(api, head.sha, head.repairing.suites);
  return ports.records.endStep(issue, { type: 'described', attempt, isEdited });
}
