// Reads what people have said on an Issue or a pull request since the record last looked.

import { parseOutcomePlanBlock } from '../../config/outcome-plan.ts';
import { mayBeCommand, parseCommand } from '../../core/commands.ts';
import type { Work } from '../../core/issue/record.ts';
import type { PullFacts } from '../../core/pull/facts.ts';
import type { Comment } from '../../core/snapshot.ts';
import { hasMarker } from '../../core/wording/markers.ts';
import { type IssueComment, readComments, shownComment } from './comments.ts';
import { type PullReading, readPullFacts } from './pull-facts.ts';
import type { GitHubPull } from './pulls.ts';
import { authorOf } from './trust.ts';

export async function readReview(
  reading: PullReading,
  work: Work,
  pull: GitHubPull,
  since: string | undefined,
): Promise<{ about: PullFacts; commands: Comment[] }> {
  const comments = pull.comments === 0 ? [] : await readComments(reading.api, pull.number);
  const commands = await commentsAfter(
    comments.filter(({ body }) => mayBeCommand(body)),
    work.lastPullComment,
    reading,
  );
  const { about, commands: inReviews } = await readPullFacts(reading, work, pull, comments, since);
  return { about, commands: [...commands.map((command) => ({ ...command, onPull: true })), ...inReviews] };
}

export async function commentsAfter(
  all: IssueComment[],
  afterId: number,
  { trust, markdown }: Pick<PullReading, 'trust' | 'markdown'>,
): Promise<Comment[]> {
  const comments: Comment[] = [];
  for (const { id, user, created_at, body: written } of all) {
    if (id <= afterId) continue;
    const author = authorOf(user);
    const isOwn = hasMarker(written);
    const isTrusted = !isOwn && (await trust(user));
    const body = isTrusted ? await shownComment(markdown, written, author.bot) : '';
    const trusted = body !== '';
    const plan = trusted && parseCommand(body)?.name === 'outcome' ? parseOutcomePlanBlock(body) : undefined;
    comments.push({
      id,
      ...author,
      at: created_at,
      trusted,
      body,
      plan,
      isOutsiders: !isOwn && !isTrusted && !author.bot,
    });
  }
  return comments;
}
