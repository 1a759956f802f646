import { stringify } from 'yaml';
import type { AgentKind } from '../../core/agent-kinds.ts';
import type { Phase } from '../../core/messages.ts';
import { fileOf } from './fixtures.ts';
import { SeededRandom } from './random.ts';

/** How a story must end, whatever goes wrong on the way. */
export interface Expected {
  /** As the status comment shows it. Without one, Control must write nothing on the Issue. */
  phase?: Phase;
  sessions: number;
  pulls: number;
  questions: number;
}

export const EXPECTED = {
  fix: { phase: 'done', sessions: 1, pulls: 1, questions: 0 },
  repair: { phase: 'done', sessions: 2, pulls: 1, questions: 0 },
  question: { phase: 'done', sessions: 2, pulls: 1, questions: 1 },
  'red-ci': { phase: 'done', sessions: 2, pulls: 1, questions: 0 },
  review: { phase: 'done', sessions: 2, pulls: 1, questions: 0 },
  graph: { phase: 'done', sessions: 4, pulls: 1, questions: 0 },
  plan: { phase: 'done', sessions: 2, pulls: 1, questions: 0 },
  adopted: { phase: 'done', sessions: 1, pulls: 1, questions: 0 },
  cheat: { phase: 'needs-you', sessions: 2, pulls: 1, questions: 0 },
  'branch-taken': { phase: 'needs-you', sessions: 1, pulls: 0, questions: 0 },
  'edited-by-stranger': { phase: 'needs-you', sessions: 0, pulls: 0, questions: 0 },
  'labelled-by-triager': { phase: undefined, sessions: 0, pulls: 0, questions: 0 },
} as const satisfies Record<string, Expected>;

export type Plot = keyof typeof EXPECTED;

export interface Story {
  plot: Plot;
  agent: AgentKind;
}

/** The conversations whose edits are published, each with its number of turns. */
export function writersOf(plot: Plot): { node?: string; turns: number }[] {
  if (plot !== 'graph') return [{ turns: EXPECTED[plot].sessions }];
  return [
    { node: STEADY, turns: 1 },
    { node: STRAYING, turns: 2 },
  ];
}

/** A drill has these first, as far as its Issues go. */
const ONE_OF_EACH: Plot[] = [
  'repair',
  'question',
  'edited-by-stranger',
  'red-ci',
  'review',
  'fix',
  'labelled-by-triager',
  'branch-taken',
  'cheat',
  'plan',
  'adopted',
];
const THE_REST: Plot[] = [...Array<Plot>(10).fill('fix'), 'repair', 'question', 'red-ci', 'review'];
/** In turn. Codex costs least to start. */
const AGENTS_IN_TURN: AgentKind[] = ['codex', 'pi', 'codex', 'claude', 'codex'];

/** The fourth Issue is a graph, and every tenth after it. */
const GRAPHS = { first: 4, every: 10 };

export function chooseStories(seed: number, count: number, withGraphs: boolean, installed: AgentKind[]): Story[] {
  const random = new SeededRandom(seed, 'stories');
  const graphs = withGraphs ? Math.floor((count - GRAPHS.first) / GRAPHS.every) + 1 : 0;
  const linear = Array.from({ length: count - graphs }, (_, index) => ONE_OF_EACH[index] ?? random.pick(THE_REST));
  const plots = random.shuffle([...linear, ...Array<Plot>(graphs).fill('graph')]);
  let worked = 0;
  return plots.map((plot) => {
    const agent = EXPECTED[plot].sessions > 0 && AGENTS_IN_TURN[worked++ % AGENTS_IN_TURN.length];
    return { plot, agent: agent && installed.includes(agent) ? agent : 'codex' };
  });
}

// The story `graph` has two parallel writers and a verifier. One writer first changes a file outside its paths.

export const STEADY = 'steady';
export const STRAYING = 'straying';
export const VERIFIER = 'check';
export const WRITERS = [STEADY, STRAYING];

/** The story's agent strays and verifies, and the other one is the steady writer. */
export function graphBlock(issue: number, agent: AgentKind): string {
  const writer = (id: string, by: AgentKind): object => {
    return { id, role: 'domain-owner', agent: by, objective: 'Add your part', write: [fileOf(issue, id)] };
  };
  const nodes = [
    writer(STEADY, agent === 'codex' ? 'pi' : 'codex'),
    writer(STRAYING, agent),
    { id: VERIFIER, role: 'verifier', objective: 'See that both parts are there', needs: WRITERS },
  ];
  return `\`\`\`control-graph\n${stringify({ nodes })}\`\`\``;
}
