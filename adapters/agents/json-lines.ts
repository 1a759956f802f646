import type { Readable } from 'node:stream';
import { parseObject } from '../gateway/json.ts';

/** Generous, because Pi repeats every message of a run in the run's last line. */
export const MAX_LINE_BYTES = 64 * 1024 * 1024;

const LF = 0x0a;

/** Splits on LF alone: `readline` has no size limit, and also splits on the raw U+2028 that Pi emits. */
export async function* jsonLines(stream: Readable, onChunk: () => void): AsyncGenerator<object> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    onChunk();
    for (let rest = chunk; rest.length > 0; ) {
      const end = rest.indexOf(LF);
      const piece = end < 0 ? rest : rest.subarray(0, end);
      pieces.push(piece);
      size += piece.length;
      if (size > MAX_LINE_BYTES) throw new Error(`it wrote a line of more than ${MAX_LINE_BYTES / 1024 / 1024} MiB`);
      if (end < 0) break;
      const line = Buffer.concat(pieces).toString().trim();
      if (line) yield parseObject(line) ?? notJson(line);
      pieces = [];
      size = 0;
      rest = rest.subarray(end + 1);
    }
  }
}

function notJson(line: string): never {
  throw new Error(`it wrote a line that is not a JSON object: ${line.slice(0, 200)}`);
}
