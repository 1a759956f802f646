// Stands for a worker with several sandboxes on one disk. Each script starts once the one before has printed or ended.
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';

const { settings, disk, scripts } = JSON.parse(process.argv[2]);
const sandbox = createSandbox(settings);
const children = [];
for (const script of scripts) {
  const folder = mkdtempSync(`${disk}/writer-`);
  if (script.onHost) {
    execSync(script.onHost, { cwd: folder });
    continue;
  }
  const child = (await sandbox.open({ workspace: folder, home: folder })).spawn(['sh', '-c', script]);
  children.push(child);
  await Promise.race([once(child.stdout, 'data'), child.exited]);
}
for (const child of children) child.stdin.end('\n');
await Promise.all(children.map((child) => child.exited));
console.log(JSON.stringify(children.map((child) => child.limitMet)));
