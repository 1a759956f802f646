// A gateway alone in a process, so that its memory can be told from the sender's and the reader's.
import { openUnmeteredGateway } from '../baseline.ts';

const [socketDir = '', url = ''] = process.argv.slice(2);
const gateway = await openUnmeteredGateway(socketDir, url);
process.once('disconnect', gateway.close).send?.(gateway.socketPath);
