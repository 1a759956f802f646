import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';

const HEADER = /^# v[23] git bundle\n(@.*\n)*(-[0-9a-f]{40}.*\n)*[0-9a-f]{40} refs\/control\/[\w-]+\n\n/;
const CHECKSUM_BYTES = 20;

/** After git has refused a bundle: whether the file itself is sound, so that trying again can help. */
export async function isWholeBundle(file: string): Promise<boolean> {
  const bytes = await readFile(file);
  const [header] = HEADER.exec(bytes.toString('latin1', 0, bytes.indexOf('\n\nPACK') + 2)) ?? [];
  if (!header) return false;
  const checksum = hash('sha1', bytes.subarray(header.length, -CHECKSUM_BYTES), 'buffer');
  return checksum.equals(bytes.subarray(-CHECKSUM_BYTES));
}
