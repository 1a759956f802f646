// Why an Issue waits for a person. Its status says so in a sentence, and this is what can be filtered and counted.

export const NEEDS = {
  question: 'The agent has a question',
  blocked: 'The agent cannot go on',
  'no-change': 'The agent made no change',
  failing: 'The agent keeps failing',
  unverified: 'Verification keeps failing',
  ci: 'CI keeps failing',
  setup: 'Set-up failed',
  policy: 'The policy has a mistake',
  graph: 'The graph was refused',
  refused: 'GitHub refused the change',
  rejected: 'Control refused the change',
  protected: 'A path needs to be allowed',
  outsider: 'A push needs approval',
  budget: 'The budget is spent',
  provider: 'An agent or a provider is missing or failed',
  unsupported: 'The repository is not supported',
  damaged: 'A stored file is damaged',
  withdrawn: 'A commit was withdrawn from the base',
  label: 'A label was refused or changed',
  cycle: 'Dependencies form a cycle',
  plan: 'A plan needs approval',
  'no-plan': 'The agent drafted no plan',
  'outcome-plan': 'A material change has no outcome plan',
  node: 'A node did not pass',
  effect: 'An effect needs approval',
  feedback: 'Feedback was left for a person',
  findings: 'Findings need a judgement',
  weakened: 'The change weakens its checks',
  approval: 'A material change needs approval',
  review: 'A pull request needs a review',
  merge: 'A person must merge',
  'stuck-checks': 'CI cannot run',
  overdue: 'A wait on GitHub is overdue',
  rules: "The branch's rules block the merge",
  'after-merge': 'Something is wrong after the merge',
  fault: 'Control cannot go on',
} as const;

export type Need = keyof typeof NEEDS;

export const NEED_NAMES = Object.keys(NEEDS) as [Need, ...Need[]];
