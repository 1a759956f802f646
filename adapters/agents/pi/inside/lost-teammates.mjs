// A Pi extension. Teammates end with the sandbox, and only the lead's conversation is kept, so their names go in there.
import { globSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const ENTRY = 'control-teammates';

/** Team extensions list who is at work in these files. */
function readTeammates() {
  return globSync(join(homedir(), '.pi/teams/*/config.json'))
    .flatMap((file) => JSON.parse(readFileSync(file, 'utf8')).members ?? [])
    .filter(({ agentType }) => agentType !== 'lead')
    .map(({ name }) => name);
}

/** @param {import('@earendil-works/pi-coding-agent').ExtensionAPI} pi */
export default function tellOfLostTeammates(pi) {
  /** @type {string[]} */
  let saved = [];
  let lost = saved;

  function save() {
    const names = readTeammates();
    if (names.join() === saved.join()) return;
    saved = names;
    pi.appendEntry(ENTRY, names);
  }

  pi.on('session_start', (_event, { sessionManager }) => {
    const own = sessionManager.getEntries().filter((entry) => entry.type === 'custom');
    saved = /** @type {string[]} */ (own.findLast(({ customType }) => customType === ENTRY)?.data ?? []);
    lost = saved;
  });
  pi.on('input', ({ text }) => {
    if (lost.length === 0) return { action: 'continue' };
    const note = `These teammates were lost when your last turn ended, and will send no report: ${lost.join(', ')}. The edits that they had made are kept in the workspace. Look at those, and finish their tasks yourself or start new teammates.`;
    lost = [];
    return { action: 'transform', text: `${text}\n\n${note}` };
  });
  pi.on('turn_end', save);
}
