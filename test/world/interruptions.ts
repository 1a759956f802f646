// For stories in which a session is cut short.

import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { done, FIX, run } from './scripts.ts';

/** It appends, so an edit that was made twice shows. */
export const EDIT = `${FIX}; echo first >> notes.txt`;
const LOOK = 'cat notes.txt';

/**
 * An agent that edits, waits for the model until `goOn`, looks at its edit and is done. It goes by what the
 * conversation holds, so it starts again from the edit if that is lost. A call that is waiting is never answered,
 * unless by `answer`.
 */
export function editsThenWaits(edit = EDIT) {
  const answered = Promise.withResolvers();
  const script = (call) => {
    if (!call.commands.includes(edit)) return run(edit);
    if (script.goesOn) return call.step > 0 && call.commands.at(-1) === LOOK ? done('Finished.') : run(LOOK);
    script.waiting ??= call;
    return answered.promise;
  };
  return Object.assign(script, {
    goOn() {
      script.goesOn = true;
    },
    answer(reply = run(LOOK)) {
      script.goOn();
      answered.resolve(reply);
    },
  });
}

/** Labels an Issue, and returns once its agent has edited and the tokens for that are in the record. */
export async function midTurn(world, title, { edit, ...options } = {}) {
  const issue = await world.label(title, { ...options, agent: editsThenWaits(edit) });
  await world.eventually(async () => {
    expect(issue.script.waiting).toBeDefined();
    expect(await tokensOf(issue)).toBeGreaterThan(0);
  });
  return issue;
}

export async function tokensOf(issue) {
  const attempts = (await issue.record()).spend.flatMap((session) => Object.values(session.attempts));
  return attempts.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** Waits for a checkpoint that was begun after now, and so holds all that the agent has done. */
export async function checkpointed(issue) {
  for (let saves = 0; saves < 2; saves++) {
    const before = (await issue.record()).work.checkpoint?.key;
    await issue.world.eventually(async () => expect((await issue.record()).work.checkpoint?.key).not.toBe(before));
  }
}

/** The Issue of `midTurn` was delivered by one session and one conversation, which found its edit in place. */
export async function expectResumed(issue) {
  await issue.reaches('in-review', 'Sessions: 1 of');
  const last = issue.calls.at(-1);
  expect(last.prompts.at(-1)).toContain('You were interrupted');
  expect(last.outputs.at(-1)).toMatch(/^first$/m);
  expect(last.conversation).toBeDefined();
  expect(issue.calls.map(({ conversation }) => conversation)).toEqual(issue.calls.map(() => last.conversation));
  expect(issue.git('show', `${issue.branch}:notes.txt`)).toBe('first');
  expect(issue.pulls).toHaveLength(1);
}

export async function hostOf(issue) {
  return (await issue.record()).work.host;
}

/** The names in one of the folders of a `data_dir`'s first host. */
export function onHost(dataDir, folder) {
  const path = join(dataDir, 'hosts', '1', folder);
  return existsSync(path) ? readdirSync(path) : [];
}

/** Starts a worker with a disk of its own, or again on the disk that it had. */
export async function startWorker(world, disk, config = {}) {
  const dataDir = join(world.dir, disk);
  return Object.assign(await world.start('worker', { ...config, data_dir: dataDir }), { disk, dataDir });
}

/** A PATH on which a real program is behind a shell script, which can make it fail or wait. */
export function pathWithHook(dir, hook, program = 'bwrap') {
  const real = execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).trim();
  mkdirSync(join(dir, 'bin'));
  writeFileSync(join(dir, 'bin', program), `#!/bin/sh\n${hook}\nexec '${real}' "$@"\n`, { mode: 0o755 });
  return `${join(dir, 'bin')}:${process.env.PATH}`;
}

/** The warnings in Control's log that hold the text. */
export function warnings(world, text) {
  return world.log.filter((line) => line.includes('"warn"') && line.includes(text));
}
