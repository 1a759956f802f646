import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toMerged } from 'es-toolkit';
import { controlSchema } from '../../config/control-schema.ts';
import { configOf } from './fixtures.ts';

export const dir = mkdtempSync(join(tmpdir(), 'providers-'));
afterAll(() => rmSync(dir, { recursive: true, force: true }));

export function configWith(providers, more = {}) {
  return controlSchema.parse(
    toMerged({ repos: ['acme/shop'], data_dir: join(dir, 'data'), ...configOf(...providers) }, more),
  );
}
