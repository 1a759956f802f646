import { hash } from 'node:crypto';

/** Short, as a node's inputs are many of these in a row. */
export function shortDigest(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 16);
}
