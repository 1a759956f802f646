import { posix } from 'node:path';
import { parseSync } from '@swc/core';

const SERVICES = ['core', 'config', 'adapters'];
const BELOW_WORKER = [...SERVICES, 'activities', 'workflows', 'operator', 'webhooks'];

/** What each folder may import, besides itself. */
const MAY_IMPORT = {
  core: [],
  config: ['core'],
  adapters: ['core', 'config'],
  activities: SERVICES,
  workflows: ['core'],
  operator: [...BELOW_WORKER, 'worker', 'simulator'],
  webhooks: ['core', 'operator'],
  worker: BELOW_WORKER,
  simulator: [...BELOW_WORKER, 'worker'],
  plugin: [],
};
const MAY_IMPORT_TYPES = { workflows: ['activities'] };

const IMPURE_CALLS = ['Date', 'setTimeout', 'setInterval', 'setImmediate', 'fetch', 'require'];
const IMPURE_MEMBERS = /^(Date\.now|Math\.random|Temporal\.Now|(performance|process|crypto|console|globalThis)\..*)$/;

/** How a file breaks the rules of its room. `file` is relative to the root. */
export function violations(file: string, source: string): string[] {
  const [room] = file.split('/');
  if (!Object.hasOwn(MAY_IMPORT, room)) return [`${file} is in no room`];
  const found = [];
  for (const node of nodesOf(parseSync(source, { syntax: 'typescript', target: 'esnext' }))) {
    const imported = importOf(node);
    if (imported && !mayImport(file, imported)) found.push(`${file} may not import ${imported.specifier}`);
    const impurity = room === 'core' && impurityOf(node);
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
  return { specifier: expression.type === 'StringLiteral' ? expression.value : undefined, types: false };
}

function mayImport(file, { specifier, types }) {
  const [room] = file.split('/');
  if (specifier === undefined) return false;
  if (!specifier.startsWith('.')) {
    return room === 'workflows' ? /^@temporalio\/(workflow|common)$/.test(specifier) : room !== 'core';
  }
  const path = posix.join(posix.dirname(file), specifier);
  if (path === 'package.json') return room !== 'core' && room !== 'workflows';
  const allowed = [room, ...MAY_IMPORT[room], ...((types && MAY_IMPORT_TYPES[room]) || [])];
  return allowed.includes(path.split('/')[0]);
}

function impurityOf({ type, callee, arguments: args, object, property }) {
  if (type === 'NewExpression' && callee.value === 'Date' && !args?.length) return 'new Date()';
  if (type === 'CallExpression' && IMPURE_CALLS.includes(callee.value)) return `${callee.value}()`;
  const member = type === 'MemberExpression' && `${object.value}.${property.value}`;
  return member && IMPURE_MEMBERS.test(member) ? member : undefined;
}
