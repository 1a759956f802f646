import { range, sumBy } from 'es-toolkit';
import { CALLS_PER_TURN } from '../agent-script.ts';
import { SeededRandom } from '../random.ts';
import { EXPECTED, type Story } from '../stories.ts';

/** What triggers a fault. None is a clock, so faults fire in the middle of work on any machine. */
export type Counter = 'call' | 'turn' | 'request' | 'write' | 'webhook';

const PROCESS_FAULTS = {
  'worker-killed': 'turn',
  'workers-killed-at-write': 'write',
  'worker-frozen': 'turn',
  'disk-lost': 'turn',
  'temporal-killed': 'turn',
} as const satisfies Record<string, Counter>;

/** Each with its counter, and the number of Issues for which it fires once. */
const TRAFFIC_FAULTS = {
  'webhook-dropped': ['webhook', 5],
  'webhook-doubled': ['webhook', 5],
  'webhooks-reordered': ['webhook', 10],
  'reply-lost': ['write', 2],
  'file-damaged': ['write', 4],
  'github-5xx': ['request', 3],
  'github-429': ['request', 10],
  'repository-hangs': ['request', 20],
  'model-5xx': ['call', 7],
  'model-429': ['call', 10],
  'model-stream-error': ['call', 5],
} as const satisfies Record<string, [Counter, number]>;

const ISSUES_PER_PROCESS_FAULT = 4;
/** Assessing, fetching, verifying and reporting take at least this many. */
const REQUESTS_PER_TURN = 30;

export type ProcessFault = keyof typeof PROCESS_FAULTS;
export type FaultKind = ProcessFault | keyof typeof TRAFFIC_FAULTS;
export const FAULT_KINDS = Object.keys({ ...PROCESS_FAULTS, ...TRAFFIC_FAULTS }) as FaultKind[];

export interface PlannedFault {
  kind: FaultKind;
  counter: Counter;
  /** It is due once the counter has reached this. */
  at: number;
  /** Chooses among the kind's variants. */
  variant: number;
}

export function isProcessFault(kind: FaultKind): kind is ProcessFault {
  return kind in PROCESS_FAULTS;
}

/** How far each counter gets even when nothing goes wrong. */
function leastCounts(stories: Story[]): Record<Counter, number> {
  const turn = sumBy(stories, ({ plot }) => EXPECTED[plot].sessions);
  // A status comment, a push, the pull request, the merge and the branch's removal.
  const write = sumBy(stories, ({ plot }) => EXPECTED[plot].pulls * 5);
  // A graph's nodes share one round of them.
  const request = sumBy(stories, ({ plot }) => (plot === 'graph' ? 1 : EXPECTED[plot].sessions)) * REQUESTS_PER_TURN;
  return { turn, call: turn * CALLS_PER_TURN, write, request, webhook: stories.length };
}

export function planFaults(seed: number, stories: Story[]): PlannedFault[] {
  const random = new SeededRandom(seed, 'faults');
  const processKinds = random.shuffle(Object.keys(PROCESS_FAULTS) as ProcessFault[]);
  const wanted: [FaultKind, Counter][] = range(Math.ceil(stories.length / ISSUES_PER_PROCESS_FAULT)).map((index) => {
    const kind = processKinds[index % processKinds.length] as ProcessFault;
    return [kind, PROCESS_FAULTS[kind]];
  });
  for (const [kind, [counter, issuesEach]] of Object.entries(TRAFFIC_FAULTS)) {
    for (const _ of range(Math.ceil(stories.length / issuesEach))) wanted.push([kind as FaultKind, counter]);
  }

  return Object.entries(leastCounts(stories)).flatMap(([name, count]) => {
    const counts = random.shuffle(range(1, count + 1));
    // No two fire at the same count. The smallest drills have more faults than counts, and leave some out.
    return wanted
      .filter(([, counter]) => counter === name)
      .slice(0, count)
      .map(([kind, counter], index) => ({
        kind,
        counter,
        at: counts[index] as number,
        variant: random.between(0, 5039),
      }));
  });
}
