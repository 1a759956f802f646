import { sumBy, uniqBy } from 'es-toolkit';
import { downloadImage } from '../adapters/github/attachments.ts';
import type { RepoApi } from '../adapters/github/client.ts';
import { parseReference, readLinked } from '../adapters/github/linked.ts';
import { createTrust } from '../adapters/github/trust.ts';
import { saveContext } from '../adapters/store/context.ts';
import { commentId } from '../core/issue/acknowledgements.ts';
import { isApproved, newApproval } from '../core/issue/approve.ts';
import type { Image, MessageContext } from '../core/issue/conversation.ts';
import { type IssueRecord, isOver } from '../core/issue/record.ts';
import type { Snapshot } from '../core/snapshot.ts';
import { oneLine } from '../core/wording/text.ts';
import type { Job } from './job.ts';
import type { Ports } from './ports.ts';

type ContextPorts = Ports<'config' | 'github' | 'store' | 'markdown' | 'redactor'>;

const MAX_LINKED = 10;
/** For all of an Issue's messages, as a conversation sends every image again with each request. */
const MAX_IMAGES = 20;
const MAX_IMAGES_BYTES = 12 * 1024 * 1024;
const MAX_NOTES = 10;
const DOWNLOADS_WITHIN_MS = 60_000;

interface Gathering {
  ports: ContextPorts;
  api: RepoApi;
  record: IssueRecord;
  site: URL;
  signal: AbortSignal;
  /** What images may still take. */
  room: { count: number; bytes: number };
}

/** Stores the images and linked Issues of the texts that are new, and notes them in the snapshot. */
export async function gatherContext(
  ports: ContextPorts,
  job: Job,
  record: IssueRecord,
  snapshot: Snapshot,
): Promise<void> {
  if (!snapshot.open || !isApproved(snapshot)) return;
  const { text, pull, comments, about } = snapshot;
  const labeling = text && !text.editedBy ? newApproval(record, snapshot.labelings) : undefined;
  const kept =
    labeling && isOver(record.work) ? [] : record.work.messages.filter(({ kind }) => !labeling || kind !== 'task');
  const known = kept.flatMap(({ context }) => context ?? []);
  const gathering = {
    ...{ ports, record, api: ports.github(snapshot.repo, job), site: new URL(snapshot.url) },
    signal: AbortSignal.any([job.signal, AbortSignal.timeout(DOWNLOADS_WITHIN_MS)]),
    room: {
      count: MAX_IMAGES - sumBy(known, ({ images }) => images),
      bytes: MAX_IMAGES_BYTES - sumBy(known, ({ bytes }) => bytes),
    },
  };
  const pathOf = (id: string): string =>
    id
      .replace('comment-', '/issues/comments/')
      .replace('inline-', '/pulls/comments/')
      .replace('review-', `/pulls/${pull?.number}/reviews/`);

  if (text && labeling) text.context = await gather(gathering, text.body, `/issues/${record.number}`, labeling.at);
  for (const comment of comments.filter(({ trusted }) => trusted))
    comment.context = await gather(gathering, comment.body, pathOf(commentId(comment)));
  for (const feedback of about?.feedback ?? [])
    feedback.context = await gather(gathering, feedback.body, pathOf(feedback.id));
  job.signal.throwIfAborted();
}

/** Only the approved text, which has `approvedAt`, brings the Issues that it links. */
async function gather(
  gathering: Gathering,
  text: string,
  shownIn: string,
  approvedAt?: string,
): Promise<MessageContext | undefined> {
  const { ports, api, record, site, signal, room } = gathering;
  const links = await ports.markdown.links(text);
  const leftOut: string[] = [];
  const images: Image[] = [];
  const before = room.bytes;
  for (const address of links.images.filter(Boolean)) {
    const found =
      room.count > 0
        ? await downloadImage(api, { address, site, shownIn }, signal)
        : `an Issue may have ${MAX_IMAGES} images`;
    const size = typeof found === 'string' ? 0 : Buffer.byteLength(found.data, 'base64');
    const image =
      size > room.bytes ? `an Issue's images may have ${MAX_IMAGES_BYTES / 1024 / 1024} MiB together` : found;
    if (typeof image === 'string') leftOut.push(`the image ${oneLine(address.replace(/\?.*/, ''), 120)}, as ${image}`);
    else {
      images.push(image);
      room.count -= 1;
      room.bytes -= size;
    }
  }
  const linked = approvedAt ? await gatherLinked(gathering, links.references, approvedAt, leftOut) : '';
  if (!linked && images.length + leftOut.length === 0) return undefined;
  const digest = await saveContext(ports.store, record, { linked: ports.redactor.scrub(linked), images });
  const more = leftOut.length > MAX_NOTES ? [`${leftOut.length - MAX_NOTES} more images or links`] : [];
  const notes = [...leftOut.slice(0, MAX_NOTES), ...more].map((note) => ports.redactor.scrub(note));
  return { digest, images: images.length, bytes: before - room.bytes, leftOut: notes };
}

async function gatherLinked(
  { ports, api, record, site }: Gathering,
  references: string[],
  approvedAt: string,
  leftOut: string[],
): Promise<string> {
  const reading = { trust: createTrust(api, ports.config.github.trusted_bots), markdown: ports.markdown };
  const named = uniqBy(
    references.flatMap((each) => parseReference(each, api.name, site) ?? []),
    ({ name }) => name,
  );
  const sections: string[] = [];
  let reads = 0;
  for (const { name, number, isOwn } of named.filter((each) => !each.isOwn || each.number !== record.number)) {
    const why = !isOwn
      ? 'it is in another repository'
      : ++reads > MAX_LINKED && `Control reads the first ${MAX_LINKED} links`;
    const found = why ? { leftOut: why } : await readLinked(api, number, approvedAt, reading);
    if (!found) continue;
    if ('leftOut' in found) leftOut.push(`${name}, as ${found.leftOut}`);
    else sections.push(`### Linked, as background: ${name}\n\n${found.text}`);
    if ('isCut' in found && found.isCut) leftOut.push(`the end of ${name}, as it is too long`);
  }
  return sections.join('\n\n');
}
