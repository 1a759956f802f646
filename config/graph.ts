import { z } from 'zod';
import { findFenced } from '../core/fenced.ts';
import { GRAPH_BLOCK, type GraphDraft, MAX_NODES, ROLE_KINDS } from '../core/graph/spec.ts';
import { EFFORTS } from '../core/model.ts';
import { commands, name, oneOf, pathPattern, section, text } from './fields.ts';
import { type Parsed, parseYaml } from './yaml-file.ts';

// A graph lives in the Issue's record, which must stay small.
const upTo = (most: number): z.ZodString => text.max(most, `may have at most ${most} characters`);
const listOf = <Entry extends z.ZodType>(entry: Entry, most = 20): z.ZodOptional<z.ZodArray<Entry>> =>
  z
    .array(entry, { error: 'expected a list, in square brackets' })
    .max(most, `may have at most ${most} entries`)
    .optional();

const shortName = name.max(40, 'may have at most 40 characters');
const patterns = listOf(pathPattern.max(200, 'may have at most 200 characters'));
const instructions = z.string().max(4000, 'may have at most 4000 characters').default('');

export const nodeSchema = section({
  id: text.toLowerCase(),
  role: shortName,
  objective: upTo(2000),
  agent: shortName.optional(),
  effort: oneOf(EFFORTS).optional(),
  needs: listOf(text.toLowerCase(), MAX_NODES),
  read: patterns,
  write: patterns,
  prohibited: patterns,
  verify: commands.refine((all) => all.join().length <= 4000, 'may have at most 4000 characters').optional(),
  stale_if: patterns,
  resources: listOf(shortName, 5),
  builds: z.boolean().optional(),
  effect: upTo(100).optional(),
});

const nodes = z.array(nodeSchema, { error: 'expected a list of nodes' });

export const roleSchema = section({
  kind: oneOf(ROLE_KINDS).optional(),
  agent: shortName.optional(),
  effort: oneOf(EFFORTS).optional(),
  instructions,
});
export const teamSchema = section({ instructions, nodes });
export const graphSchema = section({ team: shortName.optional(), nodes: nodes.optional() });

/** The graph in an Issue's text, and the text without it. Undefined when there is none. */
export function parseGraphBlock(issueText: string): Parsed<{ draft: GraphDraft; task: string }> | undefined {
  const [block, second] = findFenced(issueText, GRAPH_BLOCK);
  if (second) return { problems: [`The Issue has more than one ${GRAPH_BLOCK} block.`] };
  if (!block) return undefined;
  const parsed = parseYaml(GRAPH_BLOCK, block.content, graphSchema);
  return 'problems' in parsed ? parsed : { value: { draft: parsed.value, task: block.rest.trim() } };
}
