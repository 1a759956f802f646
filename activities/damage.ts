import type { DamagedFile } from '../core/errors.ts';
import type { IssueRef } from '../core/names.ts';
import { loseFile } from '../core/record/damage.ts';
import type { Services } from './services.ts';

/** Every step that reads an Issue's files has that Issue as its input, or in it. */
export async function noteDamage({ records }: Services, input: unknown, { key }: DamagedFile): Promise<void> {
  const { issue = input as IssueRef } = input as { issue?: IssueRef };
  await records.update(issue, (record) => loseFile(record, key));
}
