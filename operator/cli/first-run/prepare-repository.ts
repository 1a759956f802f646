import type { DirectClient } from '../../../adapters/github/direct-client.ts';
import { ensureLabels, type Label } from '../../../adapters/github/labels.ts';
import { readAccess } from '../../../adapters/github/permissions.ts';
import { readCommittedPolicy, readProjectFiles } from '../../../adapters/github/project-files.ts';
import { type Proposal, proposePolicy } from '../../../config/propose-policy.ts';
import { messageOf } from '../../../core/errors.ts';
import { fineGrainedProblem, repositoryProblem } from './access-checks.ts';
import { githubAdvice } from './github-advice.ts';
import { policyYaml } from './templates.ts';

export interface RepoReport {
  repo: string;
  labelsCreated?: string[];
  /** `yaml` is left out when the repository has a policy of its own. */
  proposal?: Pick<Proposal, 'basis' | 'hosts'> & { yaml?: string; hasChecks?: boolean };
  problem?: string;
}

/** Reads first, so that a token that may not create labels still gets its proposal. */
export async function prepareRepository(github: DirectClient, repo: string, labels: Label[]): Promise<RepoReport> {
  const report: RepoReport = { repo };
  try {
    // Otherwise a repository that is not there would look like an empty one.
    const access = await readAccess(github, repo);
    const [files, own] = await Promise.all([readProjectFiles(github, repo), readCommittedPolicy(github, repo)]);
    const proposal = proposePolicy(files);
    const policy = own ? {} : { yaml: policyYaml(proposal), hasChecks: proposal.verify.length > 0 };
    report.proposal = { basis: proposal.basis, hosts: proposal.hosts, ...policy };
    report.labelsCreated = await ensureLabels(github, repo, labels);
    const found = repositoryProblem(access) ?? (await fineGrainedProblem(github, repo, access));
    if (found?.status === 'fail') report.problem = `${found.detail}\n${found.fix}`;
  } catch (error) {
    report.problem = `${messageOf(error)}\n${githubAdvice(error, github.auth.isApp)}`;
  }
  return report;
}
