// The building blocks with which each API's allow-list is written.

import { clip } from '../../../core/wording/text.ts';
import { fieldsOf } from '../json.ts';
import { Refusal } from '../refusal.ts';

/** Throws a Refusal unless the value, which is at this path in the request, is allowed. */
export type Rule = (value: unknown, path: string) => void;
export type Rules = Record<string, Rule>;

/** The fields by which some provider takes an address to fetch, or the id of a file that it keeps. */
const REFERENCE = /(^|_)(url|uri)$|^file_?(id|ids|data|uri)$/i;

export function refuse(path: string, what: string, allowed: string): never {
  throw new Refusal(400, `Control's gateway does not allow ${what}. It allows ${allowed}.`, path);
}

function quoted(value: unknown): string {
  return clip(JSON.stringify(value) ?? 'nothing', 100);
}

/** For what changes neither the price of a token nor what the provider does, such as a tool's schema. */
export const anything: Rule = () => undefined;

export function anyOf(names: string): Rules {
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, anything]));
}

export function oneOf(...values: unknown[]): Rule {
  return (value, path) => {
    if (!values.includes(value)) refuse(path, `${path} ${quoted(value)}`, `only ${values.map(quoted).join(', ')}`);
  };
}

export function listOf(rule: Rule): Rule {
  return (value, path) => {
    if (!Array.isArray(value)) return rule(value, path);
    for (const [index, each] of value.entries()) rule(each, `${path}[${index}]`);
  };
}

/** Checks each field of an object. Null stands for a field that was left out. */
function eachField(check: (name: string, value: unknown, path: string) => void): Rule {
  return (value, path) => {
    if (value !== fieldsOf(value)) refuse(path, `${path} ${quoted(value)}`, 'only an object there');
    for (const [name, each] of Object.entries(fieldsOf(value))) {
      if (each !== null) check(name, each, [path, clip(name, 100)].filter(Boolean).join('.'));
    }
  };
}

/** An object with no other fields than these. */
export function only(rules: Rules): Rule {
  return eachField((name, value, at) => {
    if (!Object.hasOwn(rules, name)) refuse(at, `the field ${at}`, `only ${Object.keys(rules).sort().join(', ')}`);
    rules[name]?.(value, at);
  });
}

/** Refuses an address or a file's id at any depth. */
function refuseReferences(name: string, value: unknown, path: string): void {
  const isReference = REFERENCE.test(name) && (typeof value === 'string' || Array.isArray(value));
  if (isReference && !(typeof value === 'string' && value.startsWith('data:'))) {
    refuse(path, `a URL or a stored file at ${path}`, 'only images and files that are in the request, as data: URLs');
  }
  if (typeof value !== 'object' || value === null) return;
  for (const [inner, each] of Object.entries(value)) refuseReferences(inner, each, `${path}.${clip(inner, 100)}`);
}

/** An object that may have more fields than these, since providers add their own to what an agent sends back. */
export function having(rules: Rules): Rule {
  return eachField((name, value, at) => {
    // Some servers read names in any letter case.
    const folded = name.toUpperCase().toLowerCase();
    if (name !== folded && Object.hasOwn(rules, folded)) refuse(at, `the field ${at}`, `only ${folded}`);
    if (Object.hasOwn(rules, name)) rules[name]?.(value, at);
    else refuseReferences(name, value, at);
  });
}

/** An object of one of these types. `implied` gives the type of one that names none. */
export function typed(types: Record<string, Rules>, implied?: { type: string; by: string }): Rule {
  const known = oneOf(...Object.keys(types));
  const rules = new Map(Object.entries(types).map(([type, each]) => [type, having({ ...each, type: anything })]));
  return (value, path) => {
    const fields = fieldsOf(value);
    const type = fields.type ?? (implied && fields[implied.by] ? implied.type : undefined);
    known(type, `${path}.type`);
    rules.get(String(type))?.(value, path);
  };
}

export function textOr(rule: Rule): Rule {
  return (value, path) => (typeof value === 'string' ? undefined : rule(value, path));
}
