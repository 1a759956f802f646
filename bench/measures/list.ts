import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chunk, median, range } from 'es-toolkit';
import { openOwnStore } from '../../adapters/store/open-store.ts';
import { loadConfig } from '../../config/load-config.ts';
import { firstStatus, type IssueStatus } from '../../core/messages.ts';
import { issueId } from '../../core/names.ts';
import { keys } from '../../core/store-keys.ts';
import { remoteCall } from '../../operator/operations/calls.ts';
import { status } from '../../operator/operations/status.ts';
import { type Figures, memoryMb } from '../figures.ts';
import { withTestbed } from '../testbed.ts';

const ISSUES = 10_000;
const SEARCHES = 20;
const DASHBOARD_EVERY_MS = 2000;

/** Each Issue has a queued one's journal and workflow, but no worker runs it: taking in so many is `growth`'s subject. */
export function list(): Promise<Figures> {
  return withTestbed({}, async ({ dir, temporal, control }) => {
    const config = await loadConfig(join(dir, 'control.yaml'));
    const store = await openOwnStore(config, console.error);
    async function add(number: number): Promise<void> {
      const issue = { repoId: 1, number };
      const workflowId = issueId(issue);
      const queued: IssueStatus = {
        ...firstStatus(`acme/big#${number}`, workflowId),
        title: `Task ${number}`,
        agent: 'codex',
      };
      const journal = { decision: { step: 'wait', status: queued, facts: [] }, timeline: [] };
      await store.swapDocument(keys.journal(issue), undefined, JSON.stringify(journal));
      const searchAttributes = { Phase: ['queued'], Agent: ['codex'] };
      await temporal.workflow.start('issue', {
        workflowId,
        taskQueue: 'unserved',
        memo: { status: queued },
        searchAttributes,
      });
    }
    for (const numbers of chunk(range(1, ISSUES + 1), 20)) await Promise.all(numbers.map(add));

    const token = (await readFile(join(config.data_dir, 'api-token'), 'utf8')).trim();
    const call = remoteCall(`http://${config.listen.api.host}:${config.listen.api.port}`, token);
    async function timeSearch(number: number): Promise<number> {
      const start = performance.now();
      const { issues } = await call(status, { search: `task ${number}` });
      if (issues.length !== 1) throw new Error(`The search for Issue ${number} found ${issues.length}.`);
      return performance.now() - start;
    }
    const listFirstMs = await timeSearch(1);
    const times: number[] = [];
    for (const index of range(SEARCHES)) {
      await sleep(DASHBOARD_EVERY_MS);
      times.push(await timeSearch(2 + index * 499));
    }
    return {
      listFirstMs,
      listMs: median(times),
      listMaxMs: Math.max(...times),
      listRssMb: await memoryMb(control.pid, 'VmHWM'),
    };
  });
}
