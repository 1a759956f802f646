import { z } from 'zod';
import { findFenced } from '../core/fenced.ts';
import { GRAPH_BLOCK, MAX_NODES, type Presets, ROLE_KINDS } from '../core/graph/spec.ts';
import { type Surroundings, validateGraph } from '../core/graph/validate.ts';
import { EFFORTS } from '../core/model.ts';
import {
  type Contradictions,
  commands,
  expectedKeyOf,
  name,
  named,
  oneOf,
  pathPattern,
  section,
  text,
} from './fields.ts';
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
const resources = listOf(shortName, 5);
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
  prohibited: listOf(upTo(200)),
  verify: commands.refine((all) => all.join().length <= 4000, 'may have at most 4000 characters').optional(),
  stale_if: patterns,
  resources,
  builds: z.boolean().optional(),
  effect: upTo(100).optional(),
  after_merge: z.boolean().optional(),
});

const nodes = z.array(nodeSchema, { error: 'expected a list of nodes' });

const roleSchema = section({
  kind: oneOf(ROLE_KINDS).optional(),
  agent: shortName.optional(),
  effort: oneOf(EFFORTS).optional(),
  instructions,
});
const teamSchema = section({ instructions, nodes });
export const graphSchema = section({ team: shortName.optional(), nodes: nodes.optional(), resources });

/** In the policy, and in control.yaml for all repositories. */
export const presets = { roles: named(roleSchema).prefault({}), teams: named(teamSchema).prefault({}) };

/** The graph in an Issue's text, and the text without it. Undefined when there is none. */
export function parseGraphBlock(
  issueText: string,
): Parsed<{ draft: z.output<typeof graphSchema>; task: string }> | undefined {
  const [block, second] = findFenced(issueText, GRAPH_BLOCK);
  if (second) return { problems: [`The Issue has more than one ${GRAPH_BLOCK} block.`] };
  if (!block) return undefined;
  const parsed = parseYaml(GRAPH_BLOCK, block.content, graphSchema);
  return 'problems' in parsed ? parsed : { value: { draft: parsed.value, task: block.rest.trim() } };
}

export function* presetContradictions(config: Presets & Pick<Surroundings, 'agents'>): Contradictions {
  const { roles, teams, agents } = config;
  for (const [id, { agent }] of Object.entries(roles))
    if (agent && !Object.hasOwn(agents, agent)) yield [`roles/${id}/agent`, expectedKeyOf(agents)];
  const around = { roles, teams, agents, defaultAgent: Object.keys(agents)[0] ?? '', sessionsLeft: MAX_NODES };
  for (const team of Object.keys(teams)) {
    const checked = validateGraph({ team }, around);
    if ('problem' in checked) yield [`teams/${team}`, checked.problem];
  }
}
