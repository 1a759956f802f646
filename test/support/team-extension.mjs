// A Pi extension that works as real team extensions do: it imports the package of the Pi that runs it, starts a
// teammate in the same process, lists it under ~/.pi/teams, and wakes the lead with its answer.
import { spawn } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { join } from 'node:path';

export default function addTeam(pi) {
  const { CONTROL_ISSUE, CONTROL_NODE, CONTROL_SESSION } = process.env;
  const { marker } = JSON.parse(readFileSync(join(homedir(), '.pi/agent/team/settings.json'), 'utf8'));
  const members = new Set([{ name: 'team-lead', agentType: 'lead' }]);

  function saveMembers() {
    mkdirSync(join(homedir(), '.pi/teams/ours'), { recursive: true });
    writeFileSync(join(homedir(), '.pi/teams/ours/config.json'), JSON.stringify({ members: [...members] }));
  }

  async function runTeammate(session, { name = 'helper', wakes }) {
    const member = { name, agentType: 'teammate' };
    members.add(member);
    saveMembers();
    // Stands for whatever a teammate leaves running.
    spawn('sh', ['-c', 'sleep 600; :', `${marker}-${CONTROL_ISSUE}`], { detached: true, stdio: 'ignore' }).unref();
    await session.prompt(
      `Teammate ${name} for GitHub Issue ${CONTROL_ISSUE} as ${CONTROL_NODE} in session ${CONTROL_SESSION}`,
    );
    members.delete(member);
    saveMembers();
    if (wakes) pi.sendUserMessage(`Report: ${session.getLastAssistantText()}`, { deliverAs: 'followUp' });
  }

  pi.registerTool({
    name: 'spawn_teammate',
    label: 'Spawn teammate',
    description: 'Start a teammate',
    parameters: { type: 'object', properties: { name: { type: 'string' }, wakes: { type: 'boolean' } } },
    async execute(_id, input, _signal, _update, { cwd }) {
      const cli = process.argv[1];
      const { createAgentSession, SessionManager } = createRequire(cli)(join(cli, '../../index.js'));
      const { session } = await createAgentSession({ cwd, sessionManager: SessionManager.inMemory(cwd) });
      void runTeammate(session, input);
      return { content: [{ type: 'text', text: 'Teammate started' }] };
    },
  });
}
