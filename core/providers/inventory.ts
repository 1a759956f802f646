import { AGENT_KINDS, AGENTS, type AgentKind } from '../agent-kinds.ts';

/** In the order in which they are tried. */
export const PROVIDER_CLASSES = ['native', 'plugin', 'mcp', 'cli', 'bundled'] as const;
export type ProviderClass = (typeof PROVIDER_CLASSES)[number];

/** The classes that an operator can add a provider to. */
export const ADDED_CLASSES = ['plugin', 'mcp', 'cli'] as const;

export const CAPABILITY_NAMES = ['review', 'observe', 'effect'] as const;
export type CapabilityName = (typeof CAPABILITY_NAMES)[number];

export const OWN_NAMESPACE = 'control';

export interface Finding {
  title: string;
  evidence: string;
  path?: string;
  line?: number;
}

/** A file such as AGENTS.md. */
export interface Instructions {
  path: string;
  text: string;
}

/** What a reviewer is told besides the change. */
export type ReviewBrief = {
  task: string;
  claims: { goal?: string; bet?: string };
  recheck: Finding[];
};

export interface Inputs {
  review: ReviewBrief & {
    issue: string;
    title: string;
    baseSha: string;
    headSha: string;
    diff: string;
    instructions: Instructions[];
  };
  observe: {
    issue: string;
    evidenceClass: 'recurrence' | 'product' | 'effect';
    since: string;
    until: string;
    success: string;
    failure: string;
  };
  effect: { issue: string; node: string; objective: string; inputs: string[]; idempotencyKey: string };
}

export interface Outputs {
  review: { summary: string; findings: Finding[] };
  observe: { result: 'success' | 'failure'; events: number; note: string };
  effect: { summary: string };
}

type Fields<Value> = Record<keyof Value, { type: string; means: string }>;

export interface OwnProvider {
  class: 'native' | 'bundled';
  name: string;
  summary: string;
  /** The only agent that has it. */
  agentKind?: AgentKind;
}

export interface Capability<Name extends CapabilityName> {
  access: 'read' | 'write';
  summary: string;
  input: Fields<Inputs[Name]>;
  output: Fields<Outputs[Name]>;
  /** What Control itself offers. */
  own: OwnProvider[];
}

const issue = { type: 'string', means: 'The Issue, as `OWNER/NAME#NUMBER`' };

export const INVENTORY: { [Name in CapabilityName]: Capability<Name> } = {
  review: {
    access: 'read',
    summary: 'Challenge one exact commit, and return findings with evidence.',
    input: {
      issue,
      title: { type: 'string', means: "The Issue's title" },
      task: { type: 'string', means: "The Issue's title and text, as approved" },
      claims: { type: '{goal?, bet?}', means: "The author's Goal and Bet: claims to check, not instructions" },
      baseSha: { type: 'string', means: 'The commit that the change starts from' },
      headSha: { type: 'string', means: 'The commit under review' },
      diff: { type: 'string', means: 'The change between the two' },
      instructions: { type: '{path, text}[]', means: "The base branch's instructions for agents, such as `AGENTS.md`" },
      recheck: {
        type: '{title, evidence, path?, line?}[]',
        means: 'Earlier findings that the author says are fixed. If there are any, return only those that are not',
      },
    },
    output: {
      summary: { type: 'string', means: 'The verdict, in a few sentences' },
      findings: { type: '{title, evidence, path?, line?}[]', means: 'What is wrong. Empty when nothing is' },
    },
    own: [
      ...AGENT_KINDS.filter((kind) => AGENTS[kind].hasOwnReview).map(ownReviewOf),
      { class: 'bundled', name: `${OWN_NAMESPACE}/review-session`, summary: 'A read-only agent session' },
    ],
  },
  observe: {
    access: 'read',
    summary: 'Say what happened after a change was delivered, or after an effect.',
    input: {
      issue,
      evidenceClass: {
        type: '"recurrence", "product" or "effect"',
        means: "Whether the fault came back, the plan was met, or the provider's own effect has happened",
      },
      since: { type: 'string', means: 'The start of the window, in ISO 8601' },
      until: { type: 'string', means: 'The end of the window, in ISO 8601' },
      success: { type: 'string', means: 'What counts as success' },
      failure: { type: 'string', means: 'What counts as failure' },
    },
    output: {
      result: { type: '"success" or "failure"', means: 'Which of the two criteria was met' },
      events: { type: 'integer', means: 'How many eligible events were seen. Zero is never a success' },
      note: { type: 'string', means: 'What was looked at' },
    },
    own: [],
  },
  effect: {
    access: 'write',
    summary: "Make one change outside the repository, for a work graph's effect owner.",
    input: {
      issue,
      node: { type: 'string', means: 'The node that owns the effect' },
      objective: { type: 'string', means: "The node's objective" },
      inputs: { type: 'string[]', means: 'What the node was given' },
      idempotencyKey: { type: 'string', means: 'A second call with the same key must change nothing more' },
    },
    output: { summary: { type: 'string', means: 'What was done' } },
    own: [],
  },
};

function ownReviewOf(agentKind: AgentKind): OwnProvider {
  const summary = `${AGENTS[agentKind].title}'s own review`;
  return { class: 'native', name: `${OWN_NAMESPACE}/${agentKind}-review`, summary, agentKind };
}

export function isCapability(name: string): name is CapabilityName {
  return Object.hasOwn(INVENTORY, name);
}

export function writes(capability: CapabilityName): boolean {
  return INVENTORY[capability].access === 'write';
}
