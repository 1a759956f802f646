// The sample for `demo --graph`: the same shop, with a second module that has the same fault.

/** Those that the sample's nodes name. */
export const GRAPH_AGENTS: AgentKind[] = ['codex', 'pi'];

import type { AgentKind } from '../../core/agent-kinds.ts';
import { nodeOf, type Reply, type Script } from '../model/script.ts';
import { SAMPLE_CHECK, SAMPLE_FILES } from './sample.ts';

export const GRAPH_ISSUE = {
  title: 'The total and the receipt ignore quantities',
  body: `Two mugs at 8.00 come to 8.00 at the checkout, and the receipt lists one mug.

\`\`\`control-graph
nodes:
  - { id: survey, role: domain-owner, objective: Find where quantities are lost }
  - { id: total, role: domain-owner, objective: Mend the total, needs: [survey], write: [total.js], agent: codex }
  - { id: receipt, role: domain-owner, objective: Mend the receipt, needs: [survey], write: [receipt.js], agent: pi }
  - { id: check, role: verifier, objective: Try both changes together, needs: [total, receipt] }
\`\`\`
`,
};

const receiptModule = (line: string): string =>
  `export function receipt(items) {\n  return items.map((item) => ${line}).join(', ');\n}\n`;

const TOTAL = `export function total(items) {
  const cents = (item) => Math.round(item.price * 100) * item.quantity;
  return items.reduce((sum, item) => sum + cents(item), 0) / 100;
}
`;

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

const write = (path: string, content: string): Reply => ({ run: `cat > ${path} <<'END'\n${content}END` });
const report = (summary: string, more: object = {}): Reply => ({ result: { status: 'done', summary, ...more } });

const TURNS: Record<string, Reply[]> = {
  survey: [
    { run: 'grep -n item total.js receipt.js' },
    report('Neither total.js nor receipt.js reads the quantity.', { facts: ['Each item has a quantity.'] }),
  ],
  total: [write('total.js', TOTAL), report('The total counts quantities, in whole cents.')],
  receipt: [
    write('receipt.js', receiptModule(`\`\${item.quantity} x \${item.name}\``)),
    report('Each line of the receipt starts with its quantity.'),
  ],
  check: [{ run: SAMPLE_CHECK }, report('With both changes, the test passes.', { verdict: 'accept' })],
};

/** The model's side of each node's conversation. */
export function graphScript(): Script {
  const unheard = new Set(['total', 'receipt']);
  const bothAtWork = Promise.withResolvers<void>();
  return async (call) => {
    const node = nodeOf(call) ?? '';
    // A scripted writer is so quick that it could be done before the other's agent has started.
    if (unheard.delete(node)) await (unheard.size > 0 ? bothAtWork.promise : bothAtWork.resolve());
    return (
      TURNS[node]?.[call.step] ?? report('The model is scripted, and its script ends here.', { status: 'blocked' })
    );
  };
}
