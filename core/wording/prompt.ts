import type { Image, Message, MessageContext, OpenSession } from '../issue/conversation.ts';
import type { Verdict } from '../issue/state.ts';
import { short } from '../names.ts';
import { nameFiles } from './checks.ts';
import { type Conventions, commitSection, conventionsSection, DESCRIBE_WHOLE } from './conventions.ts';
import { bullets, paragraphs, plural } from './text.ts';

export const MAX_COMMENT_CHARACTERS = 200_000;

const ANSWER_FEEDBACK =
  'In your result, answer each piece of feedback by its id: "fixed", "answered" for a question, "noted" for a remark that needs no reply, "declined" with your reason, or "handed" when a person must decide.';

const DRAFT_PLAN =
  'In your result, draft "outcome_plan": how a person will know, some time after the merge, whether it worked. That needs no change to any file.';

const IF_BASE_FAILS =
  'If that is the fault which the Issue is about, fix it. If it has nothing to do with the Issue, leave it and say so: should the same failure stand, a maintainer is told. The end of its output there:';

export const IMAGES_LEFT_OUT = 'Left out: all images, as the model endpoint refused the conversation that had them.';

export interface SpokenMessage extends Message {
  text: string;
  images?: Image[];
  /** An earlier try has put it into the conversation. */
  told?: boolean;
}

/** What the prompt of any role is made from. */
export interface SessionFacts {
  issue: string;
  session: OpenSession;
  /** The conversation already holds earlier turns. */
  resumed: boolean;
  /** This session ran before, and was cut short from outside. */
  interrupted: boolean;
  /** An earlier try has put this prompt into the conversation. */
  briefed?: boolean;
  messages: SpokenMessage[];
  /** The repository's. */
  instructions: string;
}

export interface PromptFacts extends SessionFacts {
  hasEdits: boolean;
  mayWrite: boolean;
  /** How many comments are withheld for their authors. */
  outsiders: number;
  verify: string[];
  protectedPaths: string[];
  conventions: Conventions;
  /** For someone else's pull request. */
  pullAuthor: string | undefined;
  /** The one that it gave last, once there is a pull request. */
  title: string | undefined;
  verdict: Verdict | undefined;
  verifyOutput: string;
  /** Of the same command on the base, where it fails too. */
  baseOutput?: string | undefined;
  /** Why the change is material, while it has no outcome plan. */
  needsPlan?: string | undefined;
  /** How to draft a plan, or the one that is approved. */
  plan?: ((resumed: boolean) => string) | undefined;
  /** How to propose a graph, while one is possible. */
  offer?: string | undefined;
  /** The graph that it coordinates, until that is integrated. */
  graph?: string | undefined;
}

/** The messages that a prompt has, and how many comments did not fit. */
export function messagesToTell(
  messages: SpokenMessage[],
  resumed: boolean,
): { telling: SpokenMessage[]; overLimit: number } {
  const news = newsAmong(messages, resumed).filter(({ told }) => !(resumed && told));
  const telling = newestThatFit(news);
  return { telling, overLimit: news.length - telling.length };
}

function newsAmong(messages: SpokenMessage[], resumed: boolean): SpokenMessage[] {
  const task = messages.findLast((message) => message.kind === 'task');
  return messages.filter((message) => {
    if (message.kind === 'task' && message !== task) return false;
    // A new conversation is also told what still holds: the task, people's comments and unanswered feedback.
    return !message.seen || (!resumed && message.kind !== 'ci' && message.kind !== 'note' && !message.answer?.told);
  });
}

export function sessionPrompt(facts: PromptFacts): string {
  const { resumed, messages, outsiders } = facts;
  const news = newsAmong(messages, resumed);
  const { telling, overLimit } = messagesToTell(messages, resumed);
  return paragraphs(
    ...(resumed ? [situation(facts)] : briefing(facts)),
    ...telling.map(spoken),
    overLimit > 0 && `Left out: the ${plural(overLimit, 'oldest comment')}, which did not fit.`,
    !resumed && outsiders > 0 && `Left out: ${plural(outsiders, 'comment')} from people without write access.`,
    facts.plan?.(resumed),
    facts.graph,
    !(resumed && facts.briefed) && failedVerification(facts),
    facts.needsPlan && `## An outcome plan is needed\n\nThis is a material change. ${facts.needsPlan} ${DRAFT_PLAN}`,
    news.some(({ kind }) => kind === 'feedback') && ANSWER_FEEDBACK,
    (resumed || facts.title !== undefined) && facts.mayWrite && !facts.pullAuthor && DESCRIBE_WHOLE,
    facts.title && `The title so far: ${facts.title}`,
    'When you have finished, give your result.',
  );
}

export function spoken({ id, kind, by, text }: SpokenMessage): string {
  if (kind === 'task') return `## The Issue, as approved by ${by}\n\n${text}`;
  if (kind === 'feedback') return `## Feedback on the pull request from ${by} (id: ${id})\n\n${text}`;
  return kind === 'comment' ? `## Message from ${by}\n\n${text}` : text;
}

function briefing(facts: PromptFacts): string[] {
  const { issue, verify, protectedPaths, instructions, hasEdits, offer, pullAuthor } = facts;
  const rules = [
    'Edit the files in the working directory. Control commits them, checks the commit and publishes it, so do not commit or push. The commit is what `git add -A` gives.',
    'Nobody watches this session, and there is no network beyond the hosts that the operator allowed.',
    verify.length > 0 && `The change must pass on a clean checkout: ${verify.map((line) => `\`${line}\``).join(', ')}.`,
    `A change to these paths needs a maintainer's consent: ${protectedPaths.join(', ')}.`,
    pullAuthor
      ? `The change is ${pullAuthor}'s, and its description is only background. Keep its intent, and do what the messages below ask and no more. Your commit goes on top.`
      : 'Do what the Issue asks and no more.',
    verify.length > 0 &&
      "Control also runs the base's own tests and checks on your source, and the tests that you add on the base's source. Do not weaken a check to pass it.",
    hasEdits && 'The working directory holds edits from an earlier session. Look at them first.',
    'End with a result whose status is "done" (summary: what you changed and why, for the reviewer), "question" (when only a maintainer can decide) or "blocked" (summary: what stops you).',
    !pullAuthor &&
      'If the Issue only asks a question, change nothing and end with the status "answer", with the answer in "summary".',
    'In your result, state the goal, its constraints and your bet, a sentence each. For a fault, give a reproduction if you wrote one.',
    offer,
  ];
  return [
    pullAuthor
      ? `You are helping with a pull request, which takes the place of the GitHub Issue ${issue}.`
      : `You are resolving the GitHub Issue ${issue}.`,
    bullets(rules),
    instructions && `## The repository's instructions\n\n${instructions}`,
    pullAuthor ? commitSection(facts.conventions) : conventionsSection(facts.conventions),
  ];
}

export function situation({ session, interrupted, briefed }: Omit<SessionFacts, 'resumed'>): string {
  const { cause, after } = session;
  if (interrupted || (briefed && !after))
    return 'You were interrupted, and any command that was running has ended. Check the working directory and continue.';
  if (after) return `Your last turn failed: ${after.reason}\nYour edits are kept. Continue.`;
  return cause === 'retry' ? 'A maintainer asks you to continue, using your own judgement. Your edits are kept.' : '';
}

function failedVerification({ verdict, verifyOutput, baseOutput }: PromptFacts): string {
  if (!verdict || verdict.passed) return '';
  if (verdict.rejection) return `## Your change was not published\n\nThe reason: ${verdict.rejection}\nMend that.`;
  const { checks, onBase, leftOut, altered } = verdict;
  const failed = checks.find((check) => !check.passed);
  const what = `${failed?.stage === 'service' ? 'the service ' : ''}\`${failed?.command}\` ${failed?.outcome}`;
  return paragraphs(
    `## Verification failed\n\nOn a clean checkout of your change, ${what}. Fix the cause. The end of its output:`,
    verifyOutput,
    leftOut && `Your changes inside submodules are not part of the commit: ${nameFiles(leftOut)}.`,
    altered && `Set-up changed these tracked files in that checkout: ${nameFiles(altered)}.`,
    onBase?.passed && `The same command passes on the base (${short(onBase.sha)}), without your change.`,
    onBase?.passed === false &&
      `## The base fails too\n\nWithout your change, on ${short(onBase.sha)}, the same command ${onBase.outcome}. ${IF_BASE_FAILS}\n\n${baseOutput ?? ''}`,
  );
}

/** A long discussion loses its oldest comments, but never the task or feedback. */
function newestThatFit(messages: SpokenMessage[]): SpokenMessage[] {
  let room = MAX_COMMENT_CHARACTERS;
  const fitting = messages.toReversed().filter(({ kind, text }) => {
    if (kind === 'comment') room -= text.length;
    return kind !== 'comment' || room >= 0;
  });
  return fitting.reverse();
}

/** A message's text with what came with it. */
export function withContext(text: string, { images, leftOut }: MessageContext, linked: string | undefined): string {
  if (linked === undefined) return paragraphs(text, 'Left out: its images and links, as their stored file is damaged.');
  return paragraphs(
    text,
    images > 0 && `(${plural(images, 'image')} attached.)`,
    linked,
    leftOut.length > 0 && `Left out:\n${bullets(leftOut)}`,
  );
}
