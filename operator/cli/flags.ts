import { SetupError } from '../../core/errors.ts';

/** Commander's parser for a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(flag: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new SetupError(`${flag} must be a whole number from ${least} to ${most}, not "${text}"`);
}
