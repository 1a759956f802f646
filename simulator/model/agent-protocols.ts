import { z } from 'zod';
import type { AgentKind } from '../../core/agent-kinds.ts';
import type { Entry, Output } from './api-format.ts';
import type { Failure, ModelCall, Reply } from './script.ts';

/** Codex returns from a shell call after at most this long, whether or not the command has ended. */
const CODEX_WAIT_MS = 30_000;
const CODEX_STILL_RUNNING = /^(?:(?!Output:).*\n)*?Process running with session ID (\d+)/;
/** What an agent itself says in the user's name. */
const NOT_A_PROMPT =
  /^(# AGENTS\.md instructions|\[structured-output-enforce\]|<(environment_context|turn_aborted|subagent_notification|skill|system-reminder)>)/;

/** The output that makes each agent run a command, and the output that gives it its result. */
const PROTOCOLS: Record<AgentKind, { run(command: string): Output; submit(result: unknown): Output }> = {
  codex: {
    run: (cmd) => ({ tool: 'exec_command', arguments: { cmd, yield_time_ms: CODEX_WAIT_MS } }),
    submit: (result) => ({ text: [JSON.stringify(result)] }),
  },
  pi: {
    run: (command) => ({ tool: 'bash', arguments: { command } }),
    submit: (result) => ({ tool: 'submit_result', arguments: result }),
  },
  claude: {
    run: (command) => ({ tool: 'Bash', arguments: { command } }),
    submit: (result) => ({ tool: 'StructuredOutput', arguments: result }),
  },
};

const shellCall = z.union([
  z
    .object({ name: z.literal('exec_command'), arguments: z.object({ cmd: z.string() }) })
    .transform((call) => call.arguments.cmd),
  z
    .object({ name: z.literal(['bash', 'Bash']), arguments: z.object({ command: z.string() }) })
    .transform((call) => call.arguments.command),
]);

/** Only Pi does not name itself in the body. Headers are not used, since a gateway may drop them. */
export function callingAgent(raw: string): AgentKind {
  if (raw.includes('"x-codex-installation-id":')) return 'codex';
  return raw.includes('"text":"x-anthropic-billing-header:') ? 'claude' : 'pi';
}

export function progressOf(entries: Entry[]): Pick<ModelCall, 'prompts' | 'commands' | 'outputs' | 'step'> {
  const progress = { prompts: [] as string[], commands: [] as string[], outputs: [] as string[], step: 0 };
  const shellCalls = new Set<string>();
  const waits = new Set<string>();
  for (const entry of entries) {
    if (entry.kind === 'user') {
      if (NOT_A_PROMPT.test(entry.text)) continue;
      progress.prompts.push(entry.text);
      progress.step = 0;
    } else if (entry.kind === 'call') {
      if (entry.name === 'write_stdin') waits.add(entry.id);
      const command = shellCall.safeParse(entry).data;
      if (command === undefined) continue;
      shellCalls.add(entry.id);
      progress.commands.push(command);
    } else if (shellCalls.has(entry.id)) {
      progress.outputs.push(entry.text);
      progress.step += 1;
    } else if (waits.has(entry.id)) {
      progress.outputs.push(`${progress.outputs.pop() ?? ''}\n${entry.text}`);
    }
  }
  return progress;
}

/** The call that goes on waiting, when Codex has come back from a command that still runs. */
export function continuedWait(entries: Entry[]): Output | undefined {
  const last = entries.at(-1);
  const session = last?.kind === 'output' ? CODEX_STILL_RUNNING.exec(last.text)?.[1] : undefined;
  if (session === undefined) return undefined;
  return { tool: 'write_stdin', arguments: { session_id: Number(session), chars: '', yield_time_ms: CODEX_WAIT_MS } };
}

export function outputOf(agent: AgentKind, reply: Exclude<Reply, { fail: Failure }>): Output {
  if ('say' in reply) return { text: [reply.say] };
  if ('filtered' in reply) return { text: [], isFiltered: true };
  if ('endless' in reply) return { text: endlessText() };
  if ('tool' in reply) return reply;
  return 'result' in reply ? PROTOCOLS[agent].submit(reply.result) : PROTOCOLS[agent].run(reply.run);
}

function* endlessText(): Generator<string> {
  for (;;) yield 'and so on, '.repeat(40);
}

const challenge = z.object({
  summary: z.string(),
  findings: z.array(
    z.object({ title: z.string(), evidence: z.string(), path: z.string().nullish(), line: z.number().nullish() }),
  ),
});

/** Codex's review guidelines spell out the JSON that it wants back. */
export function asksForReview(raw: string): boolean {
  return raw.includes('overall_confidence_score');
}

/** Converts a challenge's result to the format of Codex's own review, so that one script serves both kinds of review. */
export function asReview<Given extends Reply>(reply: Given): Given {
  const given = 'result' in reply ? challenge.safeParse(reply.result).data : undefined;
  if (!given) return reply;
  const findings = given.findings.map(({ title, evidence, path, line }) => ({
    title,
    body: evidence,
    confidence_score: 1,
    priority: 1,
    code_location: {
      absolute_file_path: path ? `/workspace/${path}` : '',
      line_range: { start: line ?? 0, end: line ?? 0 },
    },
  }));
  const result = {
    findings,
    overall_correctness: findings.length > 0 ? 'patch is incorrect' : 'patch is correct',
    overall_explanation: given.summary,
    overall_confidence_score: 1,
  };
  return { ...reply, result };
}
