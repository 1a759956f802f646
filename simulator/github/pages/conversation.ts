import { countBy } from 'es-toolkit';
import { type InlineComment, type Thread, threadsOf } from '../model/mergeability.ts';
import { isPull } from '../model/state.ts';
import type { Account, Issue, IssueEvent, Pull, Review, Seconds } from '../model/types.ts';
import { patchLines } from './diff.ts';
import { type Content, html, joined, type Markup } from './html.ts';
import { markdown } from './markdown.ts';
import { accountLink, badge, box, commitLink, label, type Place, time } from './parts.ts';

const EMOJI: Record<string, string> = {
  ...{ '+1': '👍', '-1': '👎', laugh: '😄', confused: '😕' },
  ...{ heart: '❤️', hooray: '🎉', rocket: '🚀', eyes: '👀' },
};

interface Post {
  id: number;
  /** As on GitHub, since Control's comments link to them. */
  anchor: string;
  author: Account;
  at: Seconds;
  body: string;
  remark?: Content;
}

async function post(place: Place, issue: Issue, written: Post, more?: Content): Promise<Markup> {
  const { id, anchor, author, at, body, remark } = written;
  const counts = countBy(
    issue.reactions.filter(({ subject }) => subject === id),
    ({ content }) => content,
  );
  const reactions = Object.entries(counts).map(([name, count]) => label({ name: `${EMOJI[name]} ${count}` }));
  const header = joined([accountLink(author), remark, html`<a href="#${anchor}">${time(at)}</a>`, reactions], ' ');
  return box(header, [body && (await markdown(place, body, anchor)), more], anchor);
}

function whatHappened(place: Place, { event, label: changed, rename, commit }: IssueEvent): Content {
  if (changed) return [event === 'labeled' ? 'added' : 'removed', label(changed)];
  if (rename) return html`changed the title from <del><bdi>${rename.from}</bdi></del> to <bdi>${rename.to}</bdi>`;
  return [`${event} this`, commit && html` in ${commitLink(place, commit)}`];
}

function eventLine(place: Place, event: IssueEvent): Markup {
  return html`<p class="event">${accountLink(event.actor)} ${whatHappened(place, event)} ${time(event.at)}</p>`;
}

/** A reply comes inside a review of its own, but shows in its thread. */
function onlyReplies({ state, body, comments }: Review): boolean {
  return state === 'COMMENTED' && !body && comments.length > 0 && comments.every(({ inReplyTo }) => inReplyTo);
}

async function threadBox(place: Place, issue: Pull, { root, comments }: Thread): Promise<Markup> {
  const inline = ({ review, comment }: InlineComment): Promise<Markup> => {
    const remark = onlyReplies(review) && html`<span id="pullrequestreview-${review.id}">replied</span>`;
    const { author, at } = review;
    return post(place, issue, { ...comment, anchor: `discussion_r${comment.id}`, author, at, remark });
  };
  const where = html`<code>${root.path}:${root.line ?? root.originalLine}</code>`;
  const header = joined([where, root.line === null && badge('outdated'), root.resolvedBy && badge('resolved')], ' ');
  return box(header, [root.diffHunk && patchLines(root.diffHunk), await Promise.all(comments.map(inline))]);
}

async function reviewBox(place: Place, issue: Pull, review: Review): Promise<Markup> {
  const threads = threadsOf(issue).filter(({ root }) => review.comments.includes(root));
  const remark = html`${badge(review.state)} on ${commitLink(place, review.sha)}`;
  const boxes = await Promise.all(threads.map((thread) => threadBox(place, issue, thread)));
  return post(place, issue, { ...review, anchor: `pullrequestreview-${review.id}`, remark }, boxes);
}

/** The description, and then the comments, reviews and events in the order that they came. */
export async function conversation(place: Place, issue: Issue): Promise<Content> {
  const { id, author, createdAt, body } = issue;
  const entries = new Map<number, Markup>(issue.events.map((event) => [event.id, eventLine(place, event)]));
  for (const comment of issue.comments) {
    const written = { ...comment, anchor: `issuecomment-${comment.id}`, at: comment.createdAt };
    entries.set(comment.id, await post(place, issue, written));
  }
  if (isPull(issue)) {
    for (const review of issue.pull.reviews.filter((each) => !onlyReplies(each)))
      entries.set(review.id, await reviewBox(place, issue, review));
  }
  const description = { id, anchor: `issue-${id}`, author, at: createdAt, body: body || '_No description._' };
  // Ids rise with time, and unlike times they never tie.
  return [await post(place, issue, description), [...entries].sort(([a], [b]) => a - b).map(([, entry]) => entry)];
}
