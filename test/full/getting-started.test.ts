import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { ROOT, useShell } from '../cli/launch.ts';
import { eventually } from '../support/eventually.ts';

const PATIENCE_MS = 180_000;
const PROMPT = /<exit (\d+)> $/;
const CTRL_C = '\u0003';

const shell = useShell();

/** The lines that a reader types who chooses the trial. */
function commandsOfThePage() {
  const [, firstRun] = readFileSync('docs/guide/getting-started.md', 'utf8').split(/^## /m);
  const trial = firstRun.replace(/^#### Your own\n.*?(?=^####)/ms, '');
  return [...trial.matchAll(/^```sh\n(.*?)\n```/gms)].flatMap(([, block]) => block.split('\n'));
}

/** Bash on a terminal, with a loopback of its own: the page's ports are free there, and nothing else is in reach. */
async function openTerminal() {
  const bash = `stty cols 200 rows 50; PS1='<exit $?> ' exec bash --norc --noediting -i`;
  const terminal = shell.start(['--dev-bind', '/', '/', '--unshare-net', 'script', '-qefc', bash, '/dev/null'], {
    program: 'bwrap',
    cwd: ROOT,
    env: {
      ...{ HOME: shell.dir, XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? `${process.env.HOME}/.cache`, TERM: 'xterm' },
      ...{ GIT_AUTHOR_NAME: 'Reader', GIT_COMMITTER_NAME: 'Reader', EMAIL: 'reader@example.com' },
    },
  });
  let seen = 0;
  const screen = () => stripVTControlCharacters(terminal.stdout.slice(seen)).replaceAll('\r', '');
  const shows = (pattern) => eventually(() => expect(screen() + terminal.stderr).toMatch(pattern), PATIENCE_MS);
  const press = (keys) => {
    seen = terminal.stdout.length;
    terminal.child.stdin.write(keys);
  };
  await shows(PROMPT);
  return {
    press,
    shows,
    /** Returns what the command printed, once it has ended well. */
    async type(line) {
      press(`${line}\n`);
      await shows(/<exit \d+> /);
      expect(screen()).toContain('<exit 0> ');
      return screen().slice(line.length);
    },
    get isColoured() {
      return terminal.stdout.slice(seen).includes('\u001b[32m');
    },
    async close() {
      press(CTRL_C);
      await shows(/<exit \d+> /);
      press('kill $(jobs -p); wait; exit\n');
      await terminal.ended;
    },
  };
}

test('the page, typed word for word, leads to a verified pull request', async () => {
  const terminal = await openTerminal();
  const commands = commandsOfThePage();
  const printed = {};
  try {
    for (const line of commands) {
      const [, name] = /^agent-control (\S+)/.exec(line) ?? [];
      if (name === 'logs') {
        terminal.press(`${line}\n`);
        await terminal.shows(/cat total.js/);
        terminal.press(CTRL_C);
        await terminal.shows(PROMPT);
      } else if (name === 'status') {
        await eventually(async () => {
          printed.status = await terminal.type(line);
          expect(printed.status).toMatch(/^(in-review|needs-you|stopped):/m);
        }, PATIENCE_MS);
        await lookAround(terminal, printed.status);
      } else {
        printed[name] = await terminal.type(line);
        if (name === 'doctor') expect(terminal.isColoured).toBe(true);
      }
    }
  } finally {
    await terminal.close();
  }

  expect(printed.init).toContain('verify: [npm test]');
  expect(printed.doctor).toContain('Control can run, with 1 warning.');
  expect(printed.submit).toContain('acme/shop#1');
  expect(printed.status).toContain('in-review');
  expect(printed.dashboard).toContain('http://127.0.0.1:7411/');
  expect(shell.leftovers).toEqual([]);
}, 600_000);

async function lookAround(terminal, status) {
  expect(status).toContain('http://127.0.0.1:7400/acme/shop/pull/2');
  const page = await terminal.type('curl -fs http://127.0.0.1:7400/acme/shop/pull/2');
  // The first attempt fails the pushed policy's check, so only a verified commit has the rounding.
  expect(page).toMatch(/npm test.*Math\.round/s);
  expect(await terminal.type('agent-control doctor')).toMatch(
    /Temporal is running.*a Control is running.*checkout .*npm test failed.*Control can run, with 1 warning\./s,
  );
}
