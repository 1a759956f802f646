// Sorts GitHub's refusals of a push or a pull request by their words, which is all that git passes on.

export type Refusal =
  /** Trying again is all that it takes. */
  | { kind: 'passing' }
  /** `workflows` may only mean that a new branch is behind its base, and `credentials` that the token is very new. */
  | { kind: 'lasting' | 'workflows' | 'credentials' | 'unsigned'; cause: string };

/** A string is the cause of a lasting refusal. */
type Sorted = Refusal | string;
type Rule = [RegExp, Sorted];

const PASSING: Refusal = { kind: 'passing' };

const REPOSITORY_RULES: Rule[] = [
  [/was archived so (it )?is read-only/i, 'The repository is archived.'],
  [
    /repository \S+ is disabled|repository has been disabled|repository access blocked|account is suspended/i,
    "GitHub has disabled the repository or Control's account. Its owner must take that up with GitHub.",
  ],
  [
    /SAML (SSO|enforcement)/,
    "The organization uses SAML single sign-on, and the operator must authorize Control's token for it.",
  ],
  [/IP allow list/i, "The organization's IP allow list does not have the address of Control's host."],
];

/** The first match counts. A ruleset's refusal wraps several others, and a file's name can look like anything. */
const PUSH_RULES: Rule[] = [
  [/Unable to determine if workflow can be created or updated/i, PASSING],
  [
    /refusing to allow .* to create or update workflow/i,
    {
      kind: 'workflows',
      cause: 'It changes a workflow file, and Control lacks the Workflows permission. The operator can grant it.',
    },
  ],
  [
    /GH009|Push cannot contain secrets/i,
    'Push protection found a secret in it. Have the agent take that out, or allow it at the link below.',
  ],
  [/error: GH001/, 'A file in it is larger than GitHub allows. It must go, or be tracked by Git LFS.'],
  [
    /exceeded its LFS (budget|quota)|over its data quota/i,
    "The repository's Git LFS quota or budget is used up. Its owner can raise it.",
  ],
  [/Git LFS is disabled/i, 'Git LFS is disabled for the repository.'],
  [/Size must be less than or equal to/i, 'A file in it is larger than GitHub allows in Git LFS.'],
  [/GH008/, 'It points to a Git LFS object that GitHub does not have.'],
  [/GH007|email privacy restrictions/, "It would publish an e-mail address that Control's account keeps private."],
  [
    /must have (verified|valid) signatures/i,
    {
      kind: 'unsigned',
      cause:
        "The repository requires signed commits, and GitHub cannot verify Control's. The operator can set commits.signing_key_file, and add that key to Control's account.",
    },
  ],
  [
    /GH013|repository rule violations/i,
    "A ruleset of the repository forbids it. Change the rule named below, or exempt Control's branches.",
  ],
  [
    /GH006|protected branch hook declined/,
    "A branch protection rule covers Control's branch and forbids it. Narrow the rule's pattern.",
  ],
  [
    /exists; cannot create|directory file conflict|refname conflict/,
    'The name of its branch clashes with an existing branch, such as one named "control". Rename that one.',
  ],
  ...REPOSITORY_RULES,
  [
    /rate limit|too many requests|internal server error|bad gateway|service unavailable|gateway time-?out|(error:|HTTP) (408|429|5\d\d)\b/i,
    PASSING,
  ],
  [
    /cannot lock ref|failed to update ref|fatal error in commit_refs|\[remote rejected\].*\((failure|failed)\)/,
    PASSING,
  ],
  [
    /Authentication failed|could not read Username|Bad credentials|(error:|HTTP) 401\b/i,
    { kind: 'credentials', cause: "GitHub does not accept Control's token for git. The operator must replace it." },
  ],
  [
    /repository (\S+ )?not found|(error:|HTTP) 404\b/i,
    { kind: 'credentials', cause: "Control's token cannot see the repository in git. The operator must grant access." },
  ],
  [
    /Permission to \S+ denied|Write access to repository not granted|Authorization error|(error:|HTTP) 403\b/i,
    "Control may not write to the repository. It needs write access, and the token's Contents permission.",
  ],
  [/(error:|HTTP) 413\b/, 'It is larger than GitHub, or a proxy on the way there, accepts.'],
  [/\[remote rejected\]|(error:|HTTP) (405|410|422|451)\b|\[(403|410|422)\]/, 'Its reason is below.'],
];

const PULL_RULES: Rule[] = [
  // A branch that was pushed a moment ago may not be known everywhere yet.
  [/submitted too quickly|rate limit|"field":"head","code":"invalid"/i, PASSING],
  ...REPOSITORY_RULES,
  [/No commits between/i, 'The base branch has all of its commits already.'],
  [/"field":"base","code":"invalid"/, 'Its base branch is gone.'],
  [/no history in common/i, "The base branch's history was replaced, and has nothing in common with it."],
  [/A pull request already exists/i, 'Someone else has opened one from that branch. Close it.'],
  [
    /pull requests? (are|is|has been|have been) disabled|disabled pull requests/i,
    "Pull requests are turned off in the repository's settings.",
  ],
  [/must be a collaborator/i, 'The repository takes pull requests only from collaborators.'],
];

const NO_ACCESS = "Control lacks the Pull requests permission, or the repository's settings turn them off.";

const PULL_STATUSES: Record<number, Sorted> = {
  403: NO_ACCESS,
  404: NO_ACCESS,
  410: NO_ACCESS,
  422: 'Its reason is below.',
  451: 'GitHub has blocked the repository for legal reasons.',
};

function firstMatch(rules: Rule[], text: string, otherwise: Sorted): Refusal {
  const sorted = rules.find(([words]) => words.test(text))?.[1] ?? otherwise;
  return typeof sorted === 'string' ? { kind: 'lasting', cause: sorted } : sorted;
}

/** `output` is git's or git-lfs's. What holds no answer from GitHub is trouble on the way there. */
export function sortPushRefusal(output: string): Refusal {
  return firstMatch(PUSH_RULES, output, PASSING);
}

/** `status` is undefined when no answer came. */
export function sortPullRefusal(status: number | undefined, message: string): Refusal {
  const byStatus = PULL_STATUSES[status ?? 0];
  return byStatus ? firstMatch(PULL_RULES, message, byStatus) : PASSING;
}
