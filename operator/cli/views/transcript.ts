import type { LogEvent } from '../../../adapters/store/transcripts.ts';
import { paint, type Style } from '../output.ts';

const FORMATS: Record<LogEvent['type'], [mark: string, style: Style]> = {
  prompt: ['>', 'dim'],
  message: ['•', 'none'],
  command: ['$', 'cyan'],
  output: ['|', 'dim'],
};

/** Only an event's first line has its time, so that no output can be mistaken for another event. */
export function describeEvent({ at, type, text, exitCode }: LogEvent): string[] {
  const [mark, style] = FORMATS[type];
  const time = at.slice(11, 19);
  const lines = [...text.trimEnd().split('\n'), ...(exitCode ? [`[exit code ${exitCode}]`] : [])];
  return lines.map(
    (line, index) => `${paint(index === 0 ? time : ' '.repeat(time.length), 'dim')} ${paint(`${mark} ${line}`, style)}`,
  );
}
