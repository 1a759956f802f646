// The sample for `demo --graph`: the same shop, with a second module that has the same fault.

import type { AgentKind } from '../../core/agent-kinds.ts';
import { nodeOf, type Reply, type Script } from '../model/script.ts';
import { END_OF_SCRIPT, finish, SAMPLE_CHECK, SAMPLE_FILES, TOTAL_IN_CENTS, write } from './sample.ts';

/** Those that the sample's nodes name. */
export const GRAPH_AGENTS: AgentKind[] = ['codex', 'pi'];

export const GRAPH_ISSUE = {
  title: 'The total and the receipt ignore quantities',
  body: `Two mugs at 8.00 come to 8.00 at the checkout, and the receipt lists one mug.

\`\`\`control-graph
nodes:
  - { id: survey, role: domain-owner, objective: Find where quantities are lost }
  - { id: total, role: domain-owner, objective: Fix the total, needs: [survey], write: [total.js], agent: codex }
  - { id: receipt, role: domain-owner, objective: Fix the receipt, needs: [survey], write: [receipt.js], agent: pi }
  - { id: check, role: verifier, objective: Try both changes together, needs: [total, receipt] }
\`\`\`
`,
};

const receiptModule = (line: string): string =>
  `export function receipt(items) {\n  return items.map((item) => ${line}).join(', ');\n}\n`;

const TEST = `import { receipt } from './receipt.js';
import { total } from './total.js';

function check(name, actual, expected) {
  if (actual === expected) return console.log(\`ok    \${name}\`);
  console.log(\`FAIL  \${name}: expected \${expected}, got \${actual}\`);
  process.exitCode = 1;
}

const mugs = [{ name: 'mug', price: 8, quantity: 2 }];
check('the total of two mugs', total(mugs), 16);
check('the receipt for two mugs', receipt(mugs), '2 x mug');
`;

export const GRAPH_FILES = { ...SAMPLE_FILES, 'receipt.js': receiptModule('item.name'), 'test.js': TEST };

const TURNS: Record<string, Reply[]> = {
  survey: [
    { run: 'grep -n item total.js receipt.js' },
    finish('Neither total.js nor receipt.js reads the quantity.', { facts: ['Each item has a quantity.'] }),
  ],
  total: [write('total.js', TOTAL_IN_CENTS), finish('The total counts quantities, in whole cents.')],
  receipt: [
    write('receipt.js', receiptModule(`\`\${item.quantity} x \${item.name}\``)),
    finish('Each line of the receipt starts with its quantity.'),
  ],
  check: [{ run: SAMPLE_CHECK }, finish('With both changes, the test passes.', { verdict: 'accept' })],
};

/** The model's side of each node's conversation. */
export function graphScript(): Script {
  const notStarted = new Set(['total', 'receipt']);
  const bothStarted = Promise.withResolvers<void>();
  return async (call) => {
    const node = nodeOf(call) ?? '';
    // A scripted writer is so quick that it could be done before the other's agent has started.
    if (notStarted.delete(node)) await (notStarted.size > 0 ? bothStarted.promise : bothStarted.resolve());
    return TURNS[node]?.[call.step] ?? END_OF_SCRIPT;
  };
}
