import type { AgentEvent } from '../../adapters/agents/agent.ts';
import type { Screen } from '../../adapters/screen.ts';

/** Codex reports a command as the shell call that ran it. */
const SHELL_CALL = /^\S*\b(?:ba|z|da)?sh -l?c ((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+)$/s;
const QUOTED = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs;

export function withoutShellCall(command: string): string {
  const word = SHELL_CALL.exec(command)?.[1];
  const unquote = (_all: string, single?: string, double?: string, escaped = ''): string =>
    single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped;
  return word?.replace(QUOTED, unquote) ?? command;
}

/** Control's prompts are left out, and so is the agent's result, which is shown once Control has accepted it. */
export function showEvent(event: AgentEvent, progress: Pick<Screen, 'detail'>): void {
  const { type, text } = event;
  if (type === 'command') progress.detail(`$ ${withoutShellCall(text).replaceAll('\n', '\n  ')}`, 'none');
  if (type === 'output') progress.detail(text.replace(/^/gm, '  '), 'dim', { most: 6 });
  if (type === 'output' && event.exitCode) progress.detail(`  exit code ${event.exitCode}`, 'red');
  if (type === 'message' && !/^\s*\{\s*"/.test(text)) progress.detail(text, 'dim');
}
