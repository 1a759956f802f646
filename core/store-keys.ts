import { type IssueKey as Issue, issueId } from './names.ts';

/** Where everything lives in the store. Retention removes only what is below `issueFiles`, `baseChecks`, `days` and `damagedFiles`. */
export const keys = {
  records: 'records',
  record: (issue: Issue): string => `records/${issueId(issue)}`,
  copy: (key: string): string => `copies/${key}`,
  damagedFiles: 'damaged',
  damaged: (key: string): string => `damaged/${key}`,
  journals: 'journals',
  journal: (issue: Issue): string => `journals/${issueId(issue)}`,
  submission: (id: string): string => `submissions/${id}`,
  sourceThread: (id: string): string => `sources/${id}`,
  sourceOf: (issue: Issue): string => `source-issues/${issueId(issue)}`,
  announced: (issue: Issue): string => `announced/${issueId(issue)}`,
  announcedPauses: 'announced/pauses',
  outcomes: 'outcomes',
  repositories: 'repositories',
  repository: (repoId: number): string => `repositories/${repoId}`,
  lastPoll: (repoId: number): string => `sweeps/${repoId}`,
  watched: (repoId: number): string => `watched/${repoId}`,
  mergeLock: (repoId: number, branchDigest: string): string => `merge-turns/${repoId}-${branchDigest}`,
  pauses: 'pauses',
  reloads: 'reloads',
  repoOutages: 'repo-outages',
  repoRefusals: 'repo-refusals',
  githubLimit: 'github-limit',
  githubQuota: 'github-quota',
  days: 'days',
  day: (now: number): string => `days/${new Date(now).toISOString().slice(0, 10)}`,
  baseChecks: 'base-checks',
  baseCheck: (repoId: number, sha: string, digest: string): string => `base-checks/${repoId}-${sha}-${digest}`,
  issueFiles: 'issues',
  files: (issue: Issue): string => `issues/${issueId(issue)}`,
  message: (issue: Issue, id: string): string => `${keys.files(issue)}/messages/${id}`,
  messageChecksums: (issue: Issue, id: string): string => `${keys.files(issue)}/checksums/${id}`,
  result: (issue: Issue, attempt: number): string => `${keys.files(issue)}/results/${attempt}.json`,
  transcripts: (issue: Issue, node?: string): string => `${keys.files(issue)}/${node ? `nodes/${node}` : 'transcript'}`,
  transcript: (issue: Issue, attempt: number, chunk: number, node?: string): string =>
    `${keys.transcripts(issue, node)}/${padded(attempt)}-${padded(chunk)}.jsonl`,
  checkpoints: (issue: Issue): string => `${keys.files(issue)}/checkpoints`,
  checkpoint: (issue: Issue, id: string): string => `${keys.checkpoints(issue)}/${id}`,
  candidate: (issue: Issue, sha: string): string => `${keys.files(issue)}/candidates/${sha}.bundle`,
  lfsObjects: (issue: Issue): string => `${keys.files(issue)}/lfs`,
  lfsObject: (issue: Issue, oid: string): string => `${keys.lfsObjects(issue)}/${oid}`,
  checkRuns: (issue: Issue): string => `${keys.files(issue)}/checks`,
  checkRun: (issue: Issue, id: string): string => `${keys.checkRuns(issue)}/${id}.json`,
  diffs: (issue: Issue): string => `${keys.files(issue)}/diffs`,
  commitDiff: (issue: Issue): string => `${keys.diffs(issue)}/commit.json`,
  workspaceDiff: (issue: Issue, node?: string): string =>
    `${keys.diffs(issue)}/workspace${node ? `-${node}` : ''}.json`,
  diffWanted: (issue: Issue, node?: string): string => `${keys.files(issue)}/diff-wanted${node ? `-${node}` : ''}`,
  baseLog: (issue: Issue, sha: string): string => `${keys.files(issue)}/candidates/${sha}.base.log`,
  verifyLog: (issue: Issue, sha: string): string => `${keys.files(issue)}/candidates/${sha}.log`,
};

function padded(number: number): string {
  return String(number).padStart(6, '0');
}
