// A Pi extension: its tool starts a teammate, a second Pi, whose answer wakes the lead.
import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

export default function addTeam(pi) {
  const { CONTROL_ISSUE, CONTROL_NODE, CONTROL_SESSION } = process.env;
  const { marker } = JSON.parse(readFileSync(join(homedir(), '.pi/agent/team/settings.json'), 'utf8'));

  async function runTeammate(wakes) {
    mkdirSync(join(homedir(), '.pi/teams/ours'), { recursive: true });
    // Stands for whatever a teammate leaves running.
    spawn('sh', ['-c', 'sleep 600; :', `${marker}-${CONTROL_ISSUE}`], { detached: true, stdio: 'ignore' }).unref();
    const task = `Teammate for GitHub Issue ${CONTROL_ISSUE} as ${CONTROL_NODE} in session ${CONTROL_SESSION}`;
    const teammate = spawn(process.execPath, [process.argv[1], '--no-session', '--print', task], {
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const answer = await text(teammate.stdout);
    if (wakes) pi.sendUserMessage(`Report: ${answer}`, { deliverAs: 'followUp' });
  }

  pi.registerTool({
    name: 'spawn_teammate',
    label: 'Spawn teammate',
    description: 'Start a teammate',
    parameters: { type: 'object', properties: { wakes: { type: 'boolean' } } },
    async execute(_id, { wakes }) {
      void runTeammate(wakes);
      return { content: [{ type: 'text', text: 'Teammate started' }] };
    },
  });
}
