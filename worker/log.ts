import { type DestinationStream, type Logger, pino } from 'pino';
import type { Redactor } from '../core/redactor.ts';

/** One JSON object a line, with every known secret taken out. */
export function createLog(redactor: Redactor, destination: DestinationStream): Logger {
  const scrub = (line: string): string =>
    redactor
      .secrets()
      .reduce((clean, secret) => clean.replaceAll(JSON.stringify(secret).slice(1, -1), '[secret]'), line);
  const options = {
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
    hooks: { streamWrite: scrub },
  };
  return pino(options, destination);
}
