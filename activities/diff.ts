import { patchesBetween } from '../adapters/git/changes.ts';
import type { Staging } from '../adapters/git/staging.ts';
import { type Diff, diffOf } from '../core/diff.ts';
import { Redactor } from '../core/redactor.ts';
import type { Ports } from './ports.ts';

/** For people to read, so with no secret. */
export async function diffBetween(
  { redactor }: Ports<'redactor'>,
  staging: Staging,
  from: string,
  to: string,
): Promise<Diff> {
  const patches = await patchesBetween(staging, from, to);
  // A secret of several lines has a mark before each.
  const lines = redactor.secrets().flatMap((secret) => (secret.includes('\n') ? secret.split(/\r?\n/) : []));
  const byLine = new Redactor();
  byLine.add(...redactor.secrets(), ...lines);
  return diffOf(patches.map(({ path, text }) => ({ path: byLine.scrub(path), text: byLine.scrub(text) })));
}
