import { z } from 'zod';
import type { Caller } from '../http/caller.ts';
import { canSee, requireAppPermission } from '../http/caller.ts';
import type { Reply, Route } from '../http/route.ts';
import { repoRoute } from '../http/route.ts';
import type { Account } from '../model/basic-types.ts';
import { found } from '../model/errors.ts';
import { inlineComments } from '../model/mergeability.ts';
import { type GitHub, now, pullsOf, recordWrite } from '../model/state.ts';
import type { Issue } from '../model/types.ts';
import type { Json } from '../render/account.ts';
import { identity, renderAccount, timestamp } from '../render/account.ts';

const CONTENTS = {
  THUMBS_UP: '+1',
  THUMBS_DOWN: '-1',
  LAUGH: 'laugh',
  CONFUSED: 'confused',
  HEART: 'heart',
  HOORAY: 'hooray',
  ROCKET: 'rocket',
  EYES: 'eyes',
} as const;

const reaction = z.strictObject({ content: z.enum(Object.values(CONTENTS)) });

/** An account has one reaction of each kind, so a second is answered with the first. */
function addReaction(gh: GitHub, issue: Issue, subject: number, author: Account, content: string): Reply {
  const known = issue.reactions.find(
    (each) => each.subject === subject && each.author === author && each.content === content,
  );
  const { id, at } = known ?? { id: gh.nextId(), at: now() };
  if (!known) {
    issue.reactions.push({ id, subject, author, content, at });
    recordWrite(gh, issue.repo, author, { kind: 'reaction.created', number: issue.number, id: subject, name: content });
  }
  const json = { ...identity('REA', id), user: renderAccount(gh, author), content, created_at: timestamp(at) };
  return { status: known ? 200 : 201, json };
}

export const reactionRoutes: Route[] = [
  repoRoute('POST /issues/comments/{comment_id}/reactions', { body: reaction }, ({ gh, repo, actor, params, body }) => {
    const id = Number(params.comment_id);
    const issue = found(
      [...repo.issues.values()].find(({ comments }) => comments.some((comment) => comment.id === id)),
    );
    return addReaction(gh, issue, id, actor, body.content);
  }),

  repoRoute('POST /pulls/comments/{comment_id}/reactions', { body: reaction }, ({ gh, repo, actor, params, body }) => {
    const id = Number(params.comment_id);
    const issue = found(pullsOf(repo).find((pull) => inlineComments(pull).some(({ comment }) => comment.id === id)));
    return addReaction(gh, issue, id, actor, body.content);
  }),
];

/** Only for reviews, which take a reaction in no other way. */
export function reactionMutations(gh: GitHub, caller: Caller): Json {
  return {
    addReaction({ input }: { input: { subjectId: string; content: keyof typeof CONTENTS } }) {
      const pulls = gh.repositories.filter((repo) => canSee(gh, caller, repo)).flatMap(pullsOf);
      const reviews = pulls.flatMap((issue) => issue.pull.reviews.map(({ id }) => ({ issue, id })));
      const { issue, id } = found(reviews.find((review) => identity('PRR', review.id).node_id === input.subjectId));
      requireAppPermission(caller, ['pull_requests'], 'write');
      addReaction(gh, issue, id, caller.account, CONTENTS[input.content]);
      return input;
    },
  };
}
