import { ensureComment } from '../../adapters/github/comments.ts';
import { markTold, untoldAnswers } from '../../core/record/feedback.ts';
import { answersComment } from '../../core/wording/delivery.ts';
import { answersMarker } from '../../core/wording/markers.ts';
import type { CommitInput } from '../../core/workflow-inputs.ts';
import type { Job } from '../job.ts';
import type { Ports } from '../ports.ts';

type AnswerPorts = Ports<'records' | 'github' | 'redactor'>;

/** Tells reviewers on the pull request how each piece of their feedback ended. */
export async function answer(ports: AnswerPorts, job: Job, { issue }: CommitInput): Promise<void> {
  const { records, github, redactor } = ports;
  for (;;) {
    const { work, repo } = await records.load(issue);
    const answered = work ? untoldAnswers(work) : [];
    if (!work?.pull || !answered[0]) return;
    const comment = {
      issue: work.pull.number,
      marker: answersMarker(answered[0]),
      body: redactor.scrub(answersComment(answered)),
    };
    await ensureComment(github(repo, job), comment);
    const ids = answered.map(({ id }) => id);
    await records.update(issue, (record) => record.work && markTold(record.work, ids, Date.now()));
  }
}
