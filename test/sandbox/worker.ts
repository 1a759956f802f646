// Stands for a worker: runs one script in a box, behind a gateway if asked, and passes its output on.
import { openGateway } from '../../adapters/gateway/gateway.ts';
import { createSandbox } from '../../adapters/sandbox/create-sandbox.ts';

const { settings, spec, script, socketDir, dieAfterMs } = JSON.parse(process.argv[2]);
const gateway = socketDir && (await openGateway({ socketDir, allowHosts: [], forbidden: [] }));
const box = await createSandbox(settings).open({ ...spec, gateway });
const child = box.spawn(['sh', '-c', script]);
child.stdout.pipe(process.stdout);
if (dieAfterMs) setTimeout(() => process.kill(process.pid, 'SIGKILL'), dieAfterMs);
await child.exited;
await gateway?.close();
