import { stringify } from 'yaml';
import { done, run, turns } from './scripts.ts';

export const TERMS = {
  window: '14d',
  success: 'Errors fall below 0.1%',
  failure: 'Errors stay above 0.5%',
  if_unavailable: 'Revert the change',
};

export const planBlock = (more = {}) =>
  `\`\`\`control-outcome\n${stringify({ version: 2, owner: 'colleague', ...TERMS, ...more })}\`\`\``;

export const says = (fields) => ({ result: { status: 'done', summary: 'Done.', ...fields } });
export const finds = (...titles) =>
  says({ findings: titles.map((title) => ({ title, evidence: `Evidence of ${title}`, path: 'work', line: 1 })) });

export const isChallenge = (call) => call.prompts[0].includes('independent challenger');

const isRecheck = (call) => isChallenge(call) && call.prompts[0].includes('## The findings to recheck');

/** One script for the author, one for the challenger, and one for its recheck. */
export function withChallenger({
  author = turns([run('date +%N >> work'), done()], [done()]),
  challenger = () => finds(),
  recheck = () => finds(),
} = {}) {
  return (call) => (isRecheck(call) ? recheck : isChallenge(call) ? challenger : author)(call);
}
