import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Screen } from '../../adapters/screen.ts';
import { removeTree } from '../../adapters/store/host-folder.ts';
import { openStore } from '../../adapters/store/open-store.ts';
import { Records } from '../../adapters/store/records.ts';
import type { Store } from '../../adapters/store/store.ts';
import { isPassing } from '../../core/messages.ts';
import { type IssueRef, issueName } from '../../core/names.ts';
import type { Hold, HoldKind } from '../../core/record/work.ts';
import { Follower, type Sighting } from './follower.ts';
import { Narrator } from './narrator.ts';
import { PatchSaver } from './patch.ts';
import type { Plan, Setting } from './plan.ts';
import { showHowToMerge, showPatch, showResults, statusCommentOf } from './results.ts';
import { MAINTAINER, type Stage, startStage, storeFolder } from './stage.ts';

export interface TourOptions {
  prepare(setting: Setting): Promise<Plan>;
  once: boolean;
  json: boolean;
  signal: AbortSignal;
}

/** The status comment's own advice is for people on GitHub. */
const ADVICE: Partial<Record<HoldKind, string>> = {
  question: 'Run it again with the answer in --task, or on a terminal, where you can type one.',
  setup: 'Change the commands with --install and --setup, or name every host that they need with --allow-host.',
  budget: 'Raise the budget in control.yaml.',
};

/** Takes one Issue to a pull request in a temporary folder. Throws the reason when it does not get there. */
export async function runTour(options: TourOptions): Promise<void> {
  const { signal } = options;
  const cleanup = new AsyncDisposableStack();
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'control-demo-')));
  cleanup.defer(() => removeTree(dir));
  const setting = { dir, progress: new Screen(process.stderr), signal, cleanup };
  signal.addEventListener('abort', () => setting.progress.line('\nCleaning up.', 'dim'));
  try {
    const plan = await options.prepare(setting);
    await new Tour(plan, setting, await openStore({ path: storeFolder(setting) }), options).run();
  } catch (error) {
    // Ctrl-C also reaches child processes, whose failure is then no news.
    throw signal.aborted ? signal.reason : error;
  } finally {
    await cleanup.disposeAsync();
  }
}

class Tour {
  readonly #plan: Plan;
  readonly #setting: Setting;
  readonly #store: Store;
  readonly #options: TourOptions;
  readonly #out = new Screen(process.stdout);
  #patches: PatchSaver | undefined;

  constructor(plan: Plan, setting: Setting, store: Store, options: TourOptions) {
    this.#plan = plan;
    this.#setting = setting;
    this.#store = store;
    this.#options = options;
  }

  async run(): Promise<void> {
    const { progress, signal, cleanup } = this.#setting;
    // This runs after Control has stopped, which checkpoints a session that is still at work.
    cleanup.defer(async () => void (await this.#savePatch()));
    progress.heading('From the label to the pull request');
    progress.step('starting', 'Temporal, the local GitHub and Control.');
    const stage = await startStage(this.#plan, this.#setting);
    const issue = await this.#label(stage);
    this.#patches = this.#plan.copy && new PatchSaver(this.#plan.copy, this.#store, issue);
    const narrator = new Narrator(this.#store, issue, progress);
    const follower = new Follower(stage.service.temporal, new Records(this.#store), issue, narrator, signal);
    await Promise.race([this.#follow(stage, issue, follower), stage.service.failure]);
  }

  async #label({ github }: Stage): Promise<IssueRef> {
    const { repo, issue: text } = this.#plan;
    const { progress } = this.#setting;
    const { number } = await github.as(MAINTAINER).openIssue(repo, text);
    const issue = { repoId: github.repository(repo).id, repo, number };
    progress.step('issue', `${issueName(issue)}: ${text.title}`);
    await github.as(MAINTAINER).label(repo, number, 'agent');
    progress.step('label', 'A maintainer adds the label "agent".');
    return issue;
  }

  async #follow(stage: Stage, issue: IssueRef, follower: Follower): Promise<void> {
    const { progress, signal } = this.#setting;
    const { once, json } = this.#options;
    const end = await this.#untilSettled(stage, issue, follower);
    const { phase, pullRequest, headSha } = end;
    const succeeded = phase === 'in-review';
    if (succeeded) await follower.until(() => statusCommentOf(stage.github, issue).includes(`Control: ${phase}`));
    if (succeeded && !json) await showResults(this.#out, stage, issue, end);
    const patch = await this.#savePatch();
    if (json) this.#out.line(JSON.stringify({ phase, pullRequest, headSha, ...(this.#patches && { patch }) }));
    if (!succeeded) throw new Error(failure(end, await this.#hold(issue)));
    if (once) return progress.line('\nThe links end with the demo. Leave out --once to look around.', 'dim');

    showHowToMerge(progress, stage.github, issue.repo);
    await follower.until(() => false).catch((error: unknown) => signal.aborted || Promise.reject(error));
  }

  /** Passes the agent's questions on to a user who is at the terminal. */
  async #untilSettled({ github }: Stage, issue: IssueRef, follower: Follower): Promise<Sighting> {
    const { progress, signal } = this.#setting;
    for (;;) {
      const end = await follower.until(({ phase, outage }) => !isPassing(phase) || outage !== undefined);
      const isAsking = (await this.#hold(issue))?.kind === 'question';
      const answer = isAsking && (await progress.ask('you answer', signal));
      if (!answer) return end;
      await github.as(MAINTAINER).comment(issue.repo, issue.number, answer);
      await follower.until(({ phase, sessions }) => phase !== 'needs-you' || sessions > end.sessions);
    }
  }

  async #hold(issue: IssueRef): Promise<Hold | undefined> {
    return (await new Records(this.#store).load(issue)).work?.hold;
  }

  async #savePatch(): Promise<string | null> {
    const patch = await this.#patches?.save();
    if (patch) showPatch(this.#options.json ? this.#setting.progress : this.#out, patch);
    return patch?.file ?? null;
  }
}

function failure({ phase, reason, outage }: Sighting, hold: Hold | undefined): string {
  if (outage) return `\nThe demo cannot go on. ${outage}`;
  // A failed check's output has just been shown.
  const output = hold?.kind !== 'unverified' && hold?.output?.trim();
  return [`\nThe run ended in ${phase}. ${reason}`, output, hold && ADVICE[hold.kind]].filter(Boolean).join('\n');
}
