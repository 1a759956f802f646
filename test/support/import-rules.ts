import { posix } from 'node:path';
import { parseSync } from '@swc/core';

const SHARED = ['core', 'config', 'adapters'];
/** The typed definitions of the signals, queries and Updates, which clients share with the workflows. */
const MESSAGES = 'workflows/messages.ts';
const BELOW_WORKER = [...SHARED, 'activities', 'workflows', 'webhooks', 'operator/operations', 'operator/api'];

/** The folders and files that each folder may import, besides itself. */
const MAY_IMPORT = {
  core: [],
  config: ['core'],
  adapters: ['core', 'config', MESSAGES],
  activities: [...SHARED, MESSAGES],
  workflows: ['core'],
  webhooks: [...SHARED, 'operator/operations', MESSAGES],
  'operator/operations': [...SHARED, MESSAGES],
  'operator/api': ['core', 'operator/operations'],
  'operator/dashboard': [],
  'operator/cli': [...BELOW_WORKER, 'worker'],
  worker: BELOW_WORKER,
  simulator: [...BELOW_WORKER, 'worker'],
  plugin: [],
};

/** These import the simulator's types, and load its code with `import()` when they run. */
const SIMULATOR_COMMANDS = /^operator\/cli\/commands\/(demo|drill|local-github)\.ts$/;

/** The main path reaches the features through a few tables. Only two of its files name their types. */
const MAIN_PATH = /^(core\/(issue\/|pull\/|decide\.ts|rule\.ts)|activities\/(?!graph\/|contract\/|plan\/))/;
const FEATURES = /^(core|activities)\/(graph|contract|plan)\//;
const FEATURE_TABLES = ['activities/features.ts', 'activities/index.ts', 'activities/session/roles.ts'];
const NAME_FEATURE_TYPES = ['core/issue/record.ts', 'core/pull/facts.ts'];

const IMPURE_CALLS = ['Date', 'setTimeout', 'setInterval', 'setImmediate', 'fetch', 'require'];
const IMPURE_MEMBERS = /^(Date\.now|Math\.random|Temporal\.Now|(performance|process|crypto|console|globalThis)\..*)$/;

const isIn = (path, place) => `${path}/`.startsWith(`${place}/`);

/** How a file breaks the rules of its folder. `file` is relative to the root. */
export function violations(file: string, source: string): string[] {
  const folder = Object.keys(MAY_IMPORT).find((each) => isIn(file, each));
  if (!folder) return [`${file} is in a folder that has no import rule`];
  const found = [];
  for (const node of nodesOf(parseSync(source, { syntax: 'typescript', target: 'esnext' }))) {
    const imported = importOf(node);
    if (imported && !mayImport(file, folder, imported)) found.push(`${file} may not import ${imported.specifier}`);
    const impurity = folder === 'core' && impurityOf(node);
    if (impurity) found.push(`${file} may not use ${impurity}`);
  }
  return found;
}

function* nodesOf(tree) {
  if (typeof tree !== 'object' || tree === null) return;
  yield tree;
  for (const child of Object.values(tree)) yield* nodesOf(child);
}

function importOf(node) {
  // `import { type A }` still loads the module when types are stripped, so only `import type` counts as types.
  if (/^(Import|Export)/.test(node.type) && node.source) return { specifier: node.source.value, types: node.typeOnly };
  if (node.type === 'TsImportType') return { specifier: node.argument.value, types: true };
  if (node.callee?.type !== 'Import') return undefined;
  const [{ expression }] = node.arguments;
  return { specifier: expression.type === 'StringLiteral' ? expression.value : undefined, lazy: true };
}

function mayImport(file, folder, { specifier, types, lazy }) {
  if (specifier === undefined) return false;
  if (!specifier.startsWith('.')) {
    return folder === 'workflows' ? /^@temporalio\/(workflow|common)$/.test(specifier) : folder !== 'core';
  }
  const path = posix.join(posix.dirname(file), specifier);
  if (path === 'package.json') return folder !== 'core' && folder !== 'workflows';
  if (folder === 'workflows' && isIn(path, 'activities')) return types;
  if (MAIN_PATH.test(file) && FEATURES.test(path) && !FEATURE_TABLES.includes(file))
    return types && NAME_FEATURE_TYPES.includes(file);
  if (SIMULATOR_COMMANDS.test(file) && isIn(path, 'simulator')) return types || lazy;
  return [folder, ...MAY_IMPORT[folder]].some((place) => isIn(path, place));
}

function impurityOf({ type, callee, arguments: args, object, property }) {
  if (type === 'NewExpression' && callee.value === 'Date' && !args?.length) return 'new Date()';
  if (type === 'CallExpression' && IMPURE_CALLS.includes(callee.value)) return `${callee.value}()`;
  const member = type === 'MemberExpression' && `${object.value}.${property.value}`;
  return member && IMPURE_MEMBERS.test(member) ? member : undefined;
}
