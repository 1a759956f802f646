import { once } from 'node:events';
import { Command } from 'commander';
import { remoteCall } from '../../operations/calls.ts';
import { findConnection } from '../connection.ts';

const EXAMPLE = `
Example:
  codex mcp add control -- agent-control mcp --config /etc/control/control.yaml

It keeps no state, and passes each call to the API at CONTROL_API_URL with CONTROL_API_TOKEN, or to the one in --config.`;

export function mcpCommand(): Command {
  return new Command('mcp')
    .description("serve Control's MCP tools over standard input and output")
    .addHelpText('after', EXAMPLE)
    .action(async (_options, command: Command) => {
      const [{ createMcpServer }, { StdioServerTransport }] = await Promise.all([
        import('../../api/mcp.ts'),
        import('@modelcontextprotocol/sdk/server/stdio.js'),
      ]);
      const calls = new Set<Promise<unknown>>();
      // Looked up for each call, so that the tools are there even before Control is.
      const server = createMcpServer((operation, input) => {
        const call = findConnection(command).then(({ url, token }) => remoteCall(url, token)(operation, input));
        calls.add(call);
        return call.finally(() => calls.delete(call));
      });
      await server.connect(new StdioServerTransport());
      await once(process.stdin, 'end');
      // A script may close its end as soon as it has asked.
      do {
        await Promise.allSettled(calls);
        await new Promise(setImmediate);
      } while (calls.size > 0);
    });
}
