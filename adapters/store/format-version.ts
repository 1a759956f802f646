import { SetupError } from '../../core/errors.ts';

export const FORMAT_FILE = 'format-version';
export const FORMAT_VERSION = 1;

export function isVersion(text: string): boolean {
  return /^[1-9]\d*$/.test(text.trim());
}

export function checkFormat(text: string, place: string): void {
  if (!isVersion(text)) {
    throw new SetupError(
      `The ${FORMAT_FILE} file of ${place} holds no version number. If this place is Control's, delete the file.`,
    );
  }
  if (Number(text) > FORMAT_VERSION) {
    throw new SetupError(
      `A newer Control wrote ${place} in format ${Number(text)}, and this one reads format ${FORMAT_VERSION}. ` +
        'Upgrade Control on this host.',
    );
  }
}
