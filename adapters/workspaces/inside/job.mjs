// The one job of this process, which comes on standard input.
import { readFileSync } from 'node:fs';

/** @type {import('../requests.ts').Job} */
export const { request, dirs } = JSON.parse(readFileSync(0, 'utf8'));
