// Counts up its own entry and the total of one document for ever, and prints each count that the store acknowledged.

import { writeSync } from 'node:fs';
import { updateDocument } from '../../adapters/store/documents.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { anyDocument } from './any-document.ts';

const [location, name] = process.argv.slice(2);
const store = await openStore(JSON.parse(location));
for (;;) {
  const counts = await updateDocument(store, anyDocument('race/counts'), (now = { total: 0 }) => ({
    ...now,
    total: now.total + 1,
    [name]: (now[name] ?? 0) + 1,
  }));
  writeSync(1, '.');
  await store.write('race/file', String(counts.total % 10).repeat(100_000));
}
