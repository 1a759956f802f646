import { z } from 'zod';
import type { RepoApi } from './client.ts';

export async function reopenIssue(api: RepoApi, issue_number: number): Promise<void> {
  await api.write('PATCH', '/issues/{issue_number}', { issue_number, state: 'open' }, z.unknown());
}
