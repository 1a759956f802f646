// Codex offers its newer models no shell tool, only a tool for JavaScript that can call the others.
import { z } from 'zod';
import { parseObject } from '../../adapters/gateway/json.ts';
import type { Output } from './api-format.ts';

export const CODE_TOOL = 'exec';

const ONLY_IN_CODE = ['exec_command', 'write_stdin'];
/** Longer than a shell call waits, so that the code never yields first. */
const PRAGMA = '// @exec: {"yield_time_ms": 120000}';
const CALL = /\ntext\(await tools\.(\w+)\((\{.*\})\)\)$/s;

const shellOutput = z.object({ output: z.string(), exit_code: z.int().optional(), session_id: z.int().optional() });

export function inCodeMode(output: Output): Output {
  if (!('tool' in output) || !ONLY_IN_CODE.includes(output.tool)) return output;
  const code = `${PRAGMA}\ntext(await tools.${output.tool}(${JSON.stringify(output.arguments)}))`;
  return { tool: CODE_TOOL, arguments: code };
}

/** The call that `inCodeMode` wrote. */
export function callInCode(code: string): { name: string; arguments: unknown } | undefined {
  const [, name, given = ''] = CALL.exec(code) ?? [];
  return name ? { name, arguments: parseObject(given) } : undefined;
}

/** A shell call's output, in the words that it has outside code mode. */
export function outputOfCode(parts: string[]): string {
  const shell = shellOutput.safeParse(parseObject(parts.at(-1) ?? '')).data;
  if (!shell) return parts.join('');
  const { output, exit_code: code, session_id: session } = shell;
  return `Process ${session === undefined ? `exited with code ${code}` : `running with session ID ${session}`}\nOutput:\n${output}`;
}
