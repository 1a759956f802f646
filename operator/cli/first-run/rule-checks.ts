import { readBase } from '../../../adapters/github/branch.ts';
import type { DirectClient } from '../../../adapters/github/direct-client.ts';
import { directReader } from '../../../adapters/github/direct-reader.ts';
import { readCommittedPolicy } from '../../../adapters/github/project-files.ts';
import { repositorySchema } from '../../../adapters/github/repository.ts';
import type { Config } from '../../../config/control-schema.ts';
import { givenSigning, neverMet, perhapsUnmet } from '../../../core/pull/restrictions.ts';
import { type CheckResult, ok, warn } from './findings.ts';

/** Which of the default branch's rules Control could never meet. */
export async function checkRules(github: DirectClient, config: Config, name: string): Promise<CheckResult> {
  const api = directReader(github, config.github.api_url, name);
  const [repo, policy] = await Promise.all([api.get('', {}, repositorySchema), readCommittedPolicy(github, name)]);
  const branch = repo.defaultBranch;
  const rules = givenSigning(await (await readBase(api, repo, branch)).readAllRules(), config);
  if (rules.unreadable)
    return warn(`The rules of ${branch} cannot be read. ${rules.unreadable}`, 'Let Control read the metadata.');

  const { restrictions = [], methods, mergeQueue } = rules;
  const merge = policy && 'value' in policy ? policy.value.merge : 'manual';
  const noMethod =
    methods.length === 0 && !mergeQueue ? ["The repository's settings allow no merge method that the rules do."] : [];
  const unmet = [...neverMet(restrictions, merge), ...noMethod];
  const unsure = perhapsUnmet(rules);
  const untried = unsure ? [`Only a pull request can show whether these are met: ${unsure}.`] : [];
  if (unmet.length > 0)
    return warn(
      [...unmet, ...untried].join('\n'),
      `Change the rules of ${branch}, or each pull request will need a person to get past them.`,
    );
  const forPeople = neverMet(restrictions, 'auto');
  const verdict =
    forPeople.length > 0 ? `only a person can merge into ${branch}` : `no rule of ${branch} shuts Control out`;
  return ok([verdict, ...forPeople, ...untried].join('\n'));
}
