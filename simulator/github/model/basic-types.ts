export const PERMISSIONS = ['none', 'read', 'triage', 'write', 'maintain', 'admin'] as const;
export type Permission = (typeof PERMISSIONS)[number];

export const MERGE_METHODS = ['merge', 'squash', 'rebase'] as const;
export type MergeMethod = (typeof MERGE_METHODS)[number];

/** Whole seconds since the epoch: GitHub's resolution. */
export type Seconds = number;

export interface Account {
  id: number;
  login: string;
  type: 'User' | 'Bot' | 'Organization';
  /** Holds in every repository that has no entry of its own for this account. */
  permission: Permission;
  /** The public half of an SSH key. */
  signingKey?: string;
}
