import { execa } from 'execa';

export const NOBODY = 65_534;

/** Only root can become another user. */
export const asRoot = process.platform === 'linux' && process.getuid() === 0 ? test : test.skip;

/**
 * Runs a function in a process of another user, and returns its result. It can use nothing from around it. The user is
 * changed after the start, as Node may lie where only root can read.
 */
export async function asUser(uid, action, ...args) {
  const script = `process.setgid(${uid}); process.setuid(${uid});
    Promise.resolve((${action})(...${JSON.stringify(args)})).then((result) => {
      console.log(JSON.stringify(result ?? null));
      process.exit();
    });`;
  return JSON.parse((await execa(process.execPath, ['-e', script], { cwd: '/', env: {}, extendEnv: false })).stdout);
}

/** For `asUser`: the status of a request, or the code of its failure. */
export function statusOf(url, request) {
  return fetch(url, request).then(
    ({ status }) => status,
    (error) => error.cause.code,
  );
}

/** For `asUser`: whether a gRPC call for the server's description is answered. */
export function temporalAnswers(address) {
  return new Promise((resolve) => {
    const session = process.getBuiltinModule('node:http2').connect(`http://${address}`);
    const call = session
      .on('error', () => resolve(false))
      .request({
        ':method': 'POST',
        ':path': '/temporal.api.workflowservice.v1.WorkflowService/GetSystemInfo',
        'content-type': 'application/grpc',
      });
    call.on('data', () => resolve(true)).on('error', () => resolve(false));
    call.on('close', () => resolve(false)).end(Buffer.alloc(5));
  });
}
