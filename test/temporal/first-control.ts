// Starts the embedded Temporal, prints its pid, and stays until it is killed or its input ends.

import { startEmbeddedTemporal } from '../../adapters/temporal/embedded.ts';

const { pid } = await startEmbeddedTemporal(JSON.parse(process.argv[2]));
console.log(pid);
process.stdin.resume();
