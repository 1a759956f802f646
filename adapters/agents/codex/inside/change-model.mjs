// Runs in the sandbox before Codex resumes: FOLDER ID MODEL. After a change of model, Codex would first have the
// earlier one summarise the conversation, which the gateway refuses.
import { globSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [folder = '', id, model] = process.argv.slice(2);

for (const name of globSync(`**/rollout-*-${id}.jsonl`, { cwd: folder })) {
  const file = join(folder, name);
  const text = readFileSync(file, 'utf8');
  const changed = text.replace(
    /^(\{[^{\n]*"type":"turn_context".*?"model":)("(?:[^"\\\n]|\\.)*")(?:,"comp_hash":"\w*")?/gm,
    (whole, start, earlier) => (earlier === JSON.stringify(model) ? whole : start + JSON.stringify(model)),
  );
  if (changed === text) continue;
  writeFileSync(`${file}.new`, changed);
  renameSync(`${file}.new`, file);
}
