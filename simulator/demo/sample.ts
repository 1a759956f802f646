import { POLICY_PATH } from '../../config/policy.ts';
import type { Reply, Script } from '../model/script.ts';

export const SAMPLE_CHECK = 'node test.js';

export const SAMPLE_ISSUE = {
  title: 'The total ignores quantities',
  body: 'Two mugs at 8.00 come to 8.00 at the checkout. They should come to 16.00.',
};

function totalModule(...body: string[]): string {
  return `export function total(items) {\n${body.map((line) => `  ${line}\n`).join('')}}\n`;
}

export const TOTAL_IN_CENTS = totalModule(
  'const cents = (item) => Math.round(item.price * 100) * item.quantity;',
  'return items.reduce((sum, item) => sum + cents(item), 0) / 100;',
);

const TOTAL_IN_FLOATS = totalModule('return items.reduce((sum, item) => sum + item.price * item.quantity, 0);');

export const SAMPLE_PULL = { path: 'total.js', content: TOTAL_IN_FLOATS, branch: 'count-quantities' };

const TEST = `import { total } from './total.js';

function check(name, items, expected) {
  const actual = total(items);
  if (actual === expected) return console.log(\`ok    \${name}\`);
  console.log(\`FAIL  \${name}: expected \${expected}, got \${actual}\`);
  process.exitCode = 1;
}

check('a mug and a pot', [{ price: 8, quantity: 1 }, { price: 20, quantity: 1 }], 28);
check('two mugs', [{ price: 8, quantity: 2 }], 16);
check('three spoons', [{ price: 1.1, quantity: 3 }], 3.3);
`;

export const SAMPLE_FILES = {
  'package.json': `${JSON.stringify({ name: 'shop', private: true, type: 'module' }, null, 2)}\n`,
  'total.js': totalModule('return items.reduce((sum, item) => sum + item.price, 0);'),
  'test.js': TEST,
  [POLICY_PATH]: `verify: [${SAMPLE_CHECK}]\n`,
};

export const write = (path: string, content: string): Reply => ({ run: `cat > ${path} <<'END'\n${content}END` });
export const finish = (summary: string, more: object = {}): Reply => ({ result: { status: 'done', summary, ...more } });
export const END_OF_SCRIPT = finish('The model is scripted, and its script ends here.', { status: 'blocked' });

/** The first turn claims to be done without having run the test, so that Control has something to catch. */
const TURNS: Reply[][] = [
  [
    { run: 'cat total.js' },
    write('total.js', TOTAL_IN_FLOATS),
    finish('The total now multiplies each price by its quantity.', { title: 'Count quantities in the total' }),
  ],
  [
    write('total.js', TOTAL_IN_CENTS),
    { run: SAMPLE_CHECK },
    finish('The total counts quantities, and adds whole cents so that nothing is lost to rounding.', {
      title: 'Add up the total in whole cents',
    }),
  ],
];

const PLANNING: Reply[] = [
  { run: 'cat total.js' },
  finish('Each price is added once, whatever the quantity. One function needs to change.', {
    status: 'plan',
    goal: 'The total counts every item that was ordered.',
    constraints: ['The tests stay as they are.'],
    bet: 'Multiplying by the quantity makes the total right.',
    steps: ['Multiply each price by its quantity.', 'Run the tests.'],
    paths: ['total.js'],
  }),
];

/** A person's pull request has the first turn's change already. */
const STORIES = { issue: TURNS, plan: [PLANNING, ...TURNS], 'pull-request': TURNS.slice(1) };

export type SampleStory = keyof typeof STORIES;

/** The model's side of the conversation. */
export function sampleScript(story: SampleStory): Script {
  return ({ prompts, step }) => STORIES[story][prompts.length - 1]?.[step] ?? END_OF_SCRIPT;
}
