import { MIN_SECRET_LENGTH } from '../../core/redactor.ts';

/** Stars out each secret, keeping the length. `text` holds one byte in each character. */
export function mask(text: string, secrets: string[]): string {
  return secrets
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .reduce((rest, secret) => rest.replaceAll(secret, '*'.repeat(secret.length)), text);
}

/** The same for a stream. The end of each chunk waits for the next, as a secret may lie across both. */
export async function* maskStream(chunks: AsyncIterable<Buffer>, secrets: string[]): AsyncGenerator<Buffer> {
  const longest = Math.max(...secrets.map((secret) => secret.length));
  let held = '';
  for await (const chunk of chunks) {
    const text = mask(held + chunk.toString('latin1'), secrets);
    held = text.slice(-longest);
    yield Buffer.from(text.slice(0, -longest), 'latin1');
  }
  yield Buffer.from(held, 'latin1');
}
