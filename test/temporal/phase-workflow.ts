import { upsertSearchAttributes } from '@temporalio/workflow';

export async function finish() {
  upsertSearchAttributes({ Phase: ['done'] });
}
