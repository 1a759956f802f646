import { z } from 'zod';
import type { Store } from '../../adapters/store/store.ts';
import { type LogEvent, logEvent, readEvents } from '../../adapters/store/transcripts.ts';
import { pendingApiApproval } from '../../core/issue/approve.ts';
import { isActive } from '../../core/issue/record.ts';
import { keys } from '../../core/store-keys.ts';
import { countField, issueField, nodeField } from './fields.ts';
import { findRecord, nodesOf, requireNode } from './find-issue.ts';
import { operation } from './operation.ts';

/** A chunk of the transcript, and how many of its lines have been read. */
type Position = [chunk: string, lines: number];

export const logs = operation({
  name: 'logs',
  summary: "show the agent's messages and commands",
  scope: 'read',
  input: z.strictObject({
    issue: issueField,
    node: nodeField,
    tail: countField(1000).optional().describe('start so many events before the end, not at the beginning'),
    limit: countField(1000).default(200).describe('the most events on a page'),
    cursor: z
      .string()
      .regex(/^[\d-]{0,40}:\d{1,9}$/, 'expected the "cursor" of the page before')
      .optional()
      .describe('the "cursor" of the page before'),
  }),
  output: z.object({
    events: z.array(logEvent),
    cursor: z.string().describe('where this page ends'),
    more: z.boolean().describe('another page is there already'),
    nodes: z.array(z.string()).describe('those of its work graph, each with a transcript of its own'),
    live: z.boolean().describe('the run has not ended, so more may come'),
  }),
  positional: ['issue'],
  example: "'acme/shop#12' -f",
  tool: {},
  async handle(context, { issue, node, tail, limit, cursor }) {
    const { store } = context;
    const record = await findRecord(context, issue);
    const nodes = nodesOf(record);
    if (node !== undefined) requireNode(record, node);

    const folder = keys.transcripts(record, node);
    const chunks = (await store.list(folder)).map(({ key }) => key.slice(folder.length + 1, -'.jsonl'.length));
    const [chunk = '', lines = '0'] = cursor?.split(':') ?? [];
    let at: Position = tail && !cursor ? await beforeEnd(store, folder, chunks, tail) : [chunk, Number(lines)];

    const events: LogEvent[] = [];
    let more = false;
    for (const name of chunks.filter((each) => each >= at[0])) {
      const unread = (await readEvents(store, `${folder}/${name}.jsonl`)).slice(name === at[0] ? at[1] : 0);
      const taken = unread.slice(0, limit - events.length);
      events.push(...taken);
      at = [name, (name === at[0] ? at[1] : 0) + taken.length];
      more = taken.length < unread.length;
      if (more) break;
    }
    return {
      events,
      cursor: at.join(':'),
      more,
      nodes,
      live: isActive(record) || pendingApiApproval(record, Date.now()) !== undefined,
    };
  },
});

async function beforeEnd(store: Store, folder: string, chunks: string[], count: number): Promise<Position> {
  let wanted = count;
  for (const chunk of chunks.toReversed()) {
    wanted -= (await readEvents(store, `${folder}/${chunk}.jsonl`)).length;
    if (wanted <= 0) return [chunk, Math.abs(wanted)];
  }
  return ['', 0];
}
