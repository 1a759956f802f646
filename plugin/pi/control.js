// Pi takes the tools' names, descriptions and schemas from Control's MCP server, as Codex does.
export default function control(pi) {
  pi.registerMcpServer('control', {
    command: 'agent-control',
    args: ['mcp'],
    // Not the project's folder, where a stranger's control.yaml could choose the address.
    cwd: import.meta.dirname,
    description: 'Hand work to Control, and read back the pull request and the receipt',
    // By default only scripts could call them.
    exposure: 'direct',
  });
}
