import { ensureComment } from '../../adapters/github/comments.ts';
import { untoldAnswers } from '../../core/issue/feedback.ts';
import { NOT_NEEDED, type StepEnd } from '../../core/step.ts';
import { answersComment } from '../../core/wording/delivery.ts';
import { answersMarker } from '../../core/wording/markers.ts';
import type { CommitInput } from '../../core/workflow-inputs.ts';
import type { Job } from '../job.ts';
import type { Ports } from '../ports.ts';

type AnswerPorts = Ports<'records' | 'github' | 'redactor'>;

/** Tells reviewers on the pull request how each piece of their feedback ended. */
export async function answer(ports: AnswerPorts, job: Job, { issue }: CommitInput): Promise<StepEnd> {
  const { records, github, redactor } = ports;
  for (let ended = NOT_NEEDED; ; ) {
    const { work, repo } = await records.load(issue);
    const answered = untoldAnswers(work);
    if (!work.delivery.pull || !answered[0]) return ended;
    const comment = {
      issue: work.delivery.pull.number,
      marker: answersMarker(answered[0]),
      body: redactor.scrub(answersComment(answered)),
    };
    await ensureComment(github(repo, job), comment);
    const ids = answered.map(({ id }) => id);
    ended = await records.endStep(issue, { type: 'answers-posted', ids });
  }
}
