import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';

export const COMMAND_PATH = '/control/';
const MAX_BYTES = 16 * 1024;

export type CommandAnswer = { done: string } | { refused: string };
/** Answers a command that the agent gives Control itself. */
export type CommandHandler = (name: string, text: string) => Promise<CommandAnswer>;

export async function serveCommand(
  request: IncomingMessage,
  response: ServerResponse,
  handle: CommandHandler,
): Promise<void> {
  const fits = Number(request.headers['content-length']) <= MAX_BYTES;
  const answer = fits
    ? await handle(request.url?.slice(COMMAND_PATH.length) ?? '', await text(request))
    : { refused: 'The text is too long.' };
  request.resume();
  response.writeHead('done' in answer ? 200 : 400).end('done' in answer ? answer.done : answer.refused);
}
