import { writeFile } from 'node:fs/promises';
import { historyToJSON } from '@temporalio/common/proto-utils';

export async function saveHistory(workflow, name) {
  const history = JSON.parse(historyToJSON(await workflow.fetchHistory()));
  // Stack traces hold the paths of whoever recorded them, and replay does not read them.
  const json = JSON.stringify(history, (key, value) => (key === 'stackTrace' ? undefined : value));
  await writeFile(new URL(`../histories/${name}.json`, import.meta.url), `${json}\n`);
}
