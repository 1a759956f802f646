import { z } from 'zod';
import type { Reaction } from '../../core/issue/record.ts';
import type { RepoApi } from './client.ts';
import { GraphqlRefusal, REFUSED_STATUSES, unlessStatus } from './errors.ts';
import { readReviews } from './reviews.ts';

const ADD_REACTION = `mutation React($id: ID!, $content: ReactionContent!) {
  addReaction(input: { subjectId: $id, content: $content }) { clientMutationId }
}`;
const IN_GRAPHQL: Record<Reaction, string> = { eyes: 'EYES', confused: 'CONFUSED', '+1': 'THUMBS_UP' };

/**
 * Reacts to a comment, an inline comment or a review, by its id among all feedback. GitHub keeps one reaction of a kind
 * for each account, so this can be repeated. What was deleted or locked gets none.
 */
export async function react(api: RepoApi, pull: number, id: string, content: Reaction): Promise<void> {
  const [kind, number] = id.split('-');
  if (kind === 'review') {
    const review = (await readReviews(api, pull)).find((each) => each.id === Number(number));
    if (review)
      await api.mutate(ADD_REACTION, { id: review.node_id, content: IN_GRAPHQL[content] }).catch(unlessRefused);
    return;
  }
  const path = `/${kind === 'inline' ? 'pulls' : 'issues'}/comments/{comment_id}/reactions`;
  await unlessStatus(REFUSED_STATUSES, api.write('POST', path, { comment_id: Number(number), content }, z.unknown()));
}

function unlessRefused(error: unknown): void {
  if (!(error instanceof GraphqlRefusal)) throw error;
}
