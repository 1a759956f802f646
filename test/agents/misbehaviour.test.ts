import { agentOf } from '../../adapters/agents/agents.ts';
import { DONE, openRig, steps } from './rig.ts';

/** The real sandbox, running a shell script in place of the agent. */
const running = (box, script) => ({
  ...box,
  spawn: (argv, options) => box.spawn(argv[0] === '/bin/sh' ? argv : ['/bin/sh', '-c', script], options),
});

test.each([
  ['exits', 'echo "no space left" >&2; exit 7', /^Codex failed: it exited with code 7: no space left$/],
  ['writes garbage', 'echo "Segmentation fault"; sleep 600', /not a JSON object: Segmentation fault$/],
  ['writes a line without end', 'cat /dev/zero', /a line of more than 64 MiB$/],
  ['breaks the protocol', `echo '{"method":"turn/completed","params":{}}'; sleep 600`, /broke its protocol.*threadId/s],
  [
    'sends an unknown request',
    `read initialize; echo '{"id":"a","method":"new/thing"}'; read answer; echo "$answer" >&2`,
    /"id":"a","error":\{"code":-32601/,
  ],
])('an agent that %s', async (_name, script, reason) => {
  const rig = await openRig('codex', steps());
  const turn = rig.start({ sandbox: running(rig.box, script) });
  expect(await turn.end).toEqual({ ended: 'failure', reason: expect.stringMatching(reason) });
});

test('the preflight says why an agent cannot start', async () => {
  const { box } = await openRig('pi', steps());
  const problem = await agentOf('pi').problem(running(box, 'echo "bad install" >&2; exit 1'));
  expect(problem).toBe('Pi cannot start: it exited with code 1: bad install');
});

test('no token is spent when the id cannot be saved, or the turn was aborted first', async () => {
  const rig = await openRig('codex', steps({ result: DONE }));
  const error = new Error('The store is down');
  await expect(rig.start({ onConversation: () => Promise.reject(error) }).end).rejects.toBe(error);
  expect(await rig.start({ signal: AbortSignal.abort() }).end).toEqual({ ended: 'aborted' });
  expect(rig.model.calls).toEqual([]);
});

test('an error from a listener ends the turn with that error', async () => {
  const rig = await openRig('codex', steps({ run: 'sleep 600' }));
  const error = new Error('The transcript is full');
  const onEvent = ({ type }) => {
    if (type === 'command') throw error;
  };
  await expect(rig.start({ onEvent }).end).rejects.toBe(error);
});
