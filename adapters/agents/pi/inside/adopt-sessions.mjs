// Runs in the sandbox before Pi does. Pi finds a conversation only if its header names the working directory, and
// without bubblewrap that path differs from host to host.
import { globSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const { workspace, sessions, id } = JSON.parse(readFileSync(new URL('turn.json', import.meta.url), 'utf8'));

for (const name of globSync(`*_${id}.jsonl`, { cwd: sessions })) {
  const file = join(sessions, name);
  const text = readFileSync(file, 'utf8');
  const adopted = text.replace(/^(.*?"cwd":)"(?:[^"\\]|\\.)*"/, (_, start) => start + JSON.stringify(workspace));
  if (adopted === text) continue;
  writeFileSync(`${file}.new`, adopted);
  renameSync(`${file}.new`, file);
}
