import { warnings } from '../../world/interruptions.ts';
import { done, FIX, gate, run, shop, turns } from '../../world/scripts.ts';
import { SHOP, useWorld } from '../../world/world.ts';

// Each takes a fixed amount, and does no harm should its limit fail.
const TAKE_MEMORY = "perl -e 'vec($held, 600 * 2**20, 8) = 1; sleep 30'";
const MEMORY = /was stopped at the sandbox.s limit of 500 MB of memory \(sandbox.limits.memory\\?_mb\)/;

const world = useWorld({
  repos: {
    [SHOP]: shop(undefined, { '.gitignore': 'build\n' }),
    'acme/heavy': shop('setup: [head -c 30M /dev/zero > /tmp/download]\nverify: [sh check.sh]\n'),
  },
  config: { sandbox: { limits: { memory_mb: 500, tmp_mb: 20, disk_mb: 60, processes: 200 } } },
});

test('an agent that takes too much memory ends alone, and it and the status are told', async () => {
  const [waiting, resumed] = [gate(done()), gate(done())];
  const bystander = await world.label('Fix the total', { agent: turns([run(FIX), waiting]) });
  await waiting.reached;
  const issue = await world.label('Fix the total', {
    agent: turns([run(`${FIX}; ${TAKE_MEMORY}`), done()], [resumed]),
  });

  expect((await resumed.reached).prompts.at(-1)).toMatch(MEMORY);
  await issue.reaches('working', MEMORY);
  for (const each of [waiting, resumed]) each.open();
  await bystander.reaches('in-review', 'Sessions: 1 of');
  await issue.reaches('in-review', 'Sessions: 2 of');
  expect(issue.changedFiles()).toEqual(['total.sh']);
});

test('a limit that is met during a wait for the model pauses nobody, and a new conversation is told of it', async () => {
  const later = `rm -r ~/.codex/sessions; ${TAKE_MEMORY}`;
  const issue = await world.label('Fix the total', {
    agent({ prompts, commands }) {
      if (prompts.some((prompt) => MEMORY.test(prompt))) return done();
      if (commands.length > 0) return { fail: { kind: 'rate-limit', retryAfter: 60 } };
      return run(`${FIX}; setsid sh -c "$(cat <<'END'\nsleep 3; ${later}\nEND\n)" >/dev/null 2>&1 & sleep 0.2`);
    },
  });

  await issue.reaches('in-review', 'Sessions: 2 of');
  expect(issue.calls.at(-1).prompts).toEqual([expect.stringMatching(MEMORY)]);
  expect(warnings(world, 'Paused')).toEqual([]);
});

test('an agent that fills its disk loses what filled it, and goes on with its edits', async () => {
  const fill = 'mkdir build; for file in log build/out ~/cache; do head -c 30M /dev/zero > $file; done; sleep 30';
  const agent = turns([run(`${FIX}; echo new > notes; ${fill}`), done()], [done()]);
  const issue = await world.label('Fix the total', { agent, labels: ['agent:pi', 'agent'] });

  await issue.reaches('in-review', 'Sessions: 2 of');
  expect(issue.calls.at(-1).prompts.at(-1)).toMatch(
    /limit of 60 MB of disk \(sandbox.limits.disk_mb\)\. Control removed .*build\/out/,
  );
  expect(issue.changedFiles()).toEqual(['notes', 'total.sh']);
});

test('a check that starts too many processes fails, and the agent repairs it', async () => {
  const crowd = `echo 'for n in $(seq 210); do sleep 30 & done; wait' >> check.sh`;
  const agent = turns([run(`${FIX}; ${crowd}`), done()], [run('git checkout HEAD check.sh'), done()]);
  const issue = await world.label('Fix the total', { agent });

  await issue.reaches('in-review', 'Sessions: 2 of');
  expect(issue.calls.at(-1).prompts.at(-1)).toMatch(
    /`sh check.sh` was stopped at the sandbox's limit of 200 processes.*must raise sandbox.limits.processes/s,
  );
});

test('set-up that fills /tmp waits for a person, who is told the setting', async () => {
  const issue = await world.label('Fix the total', { repo: 'acme/heavy' });
  await issue.reaches('needs-you', /limit of 20 MB in \/tmp.*must raise sandbox.limits.tmp\\?_mb/);
  expect(issue.calls).toEqual([]);
});
