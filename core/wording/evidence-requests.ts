// What the agent is asked, once, when its checks have passed and prove too little.

import type { Reproduction, WeakenedChecks } from '../issue/state.ts';
import { nameFiles } from './checks.ts';
import { weaknesses } from './evidence.ts';
import { bullets, paragraphs } from './text.ts';

export function checksRequest(found: WeakenedChecks): string {
  return paragraphs(
    '## Your change edits the checks that judge it',
    `It passes, but it changes these tests or definitions of checks: ${nameFiles(found.changed)}.`,
    bullets(weaknesses(found, (text) => `\`${text}\``)),
    found.failure?.output && `The end of that command's output:\n\n${found.failure.output}`,
    'Undo those edits and mend the source instead. If they are right, as when the Issue asks for other behaviour, keep them and say why in "checks_reason" of your result: the reviewer will read that first, and must approve. You are asked only once. Let "summary" describe the whole change.',
  );
}

export function reproductionRequest({ command }: Reproduction): string {
  return paragraphs(
    '## Your reproduction proves nothing',
    `\`${command}\` also passes on the base, with only your test files added. Make it fail without your fix, and give it again in "reproduction" of your result. You are asked only once, and the reviewer is told if it still passes there. Let "summary" describe the whole change.`,
  );
}
