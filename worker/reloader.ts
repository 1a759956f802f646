import { limitAsync } from 'es-toolkit';
import type { Logger } from 'pino';
import type { ReloadOutcome, Stage } from '../adapters/store/reloads.ts';
import { changesBetween, configAfterReload, type Digests, digestsAfterReload, digestsOf } from '../config/changes.ts';
import type { Config } from '../config/control-schema.ts';
import { loadConfig } from '../config/load-config.ts';
import { type Environment, Secrets } from '../config/secrets.ts';
import { messageOf, SetupError } from '../core/errors.ts';
import type { Redactor } from '../core/redactor.ts';
import { describeReload, NOTHING_CHANGED } from '../core/wording/reload.ts';

/**
 * A part of the process that holds settings. It makes ready all that it needs for the new ones, and throws at a
 * mistake. The function that it returns puts them in force before its first `await`, and may then tell others.
 * `written` is the file as it stands, with the keys that need a restart.
 */
export type Follower = (config: Config, written: Config) => Promise<() => Promise<void>>;

export interface ReloaderOptions {
  /** Undefined for settings that came from no file. */
  file: string | undefined;
  config: Config;
  env: Environment;
  redactor: Redactor;
  log: Logger;
}

/** Reads control.yaml again, and moves every part of this process to the new settings, or none. */
export class Reloader {
  readonly #options: ReloaderOptions;
  readonly #followers: Follower[] = [];
  #config: Config;
  #digests: Digests;

  constructor(options: ReloaderOptions) {
    this.#options = options;
    this.#config = options.config;
    this.#digests = digestsOf(options.config);
  }

  /** Of the settings in force. */
  get digests(): Digests {
    return this.#digests;
  }

  follow(follower: Follower): void {
    this.#followers.push(follower);
  }

  /** One at a time. It logs its outcome, and never rejects. */
  readonly run = limitAsync(async (stage: Stage): Promise<ReloadOutcome> => {
    const { redactor, log } = this.#options;
    try {
      return await this.#reload(stage);
    } catch (error) {
      const mistake = redactor.scrub(messageOf(error));
      log.error(`${NOTHING_CHANGED} ${mistake}`);
      return { reloaded: [], needRestart: [], mistake };
    }
  }, 1);

  async #reload(stage: Stage): Promise<ReloadOutcome> {
    const { file, env, redactor, log } = this.#options;
    if (!file) throw new SetupError('This Control was started without a configuration file.');
    const written = await loadConfig(file);
    // Before the secrets are read, so that a key file which changes meanwhile still counts as changed.
    const digests = digestsOf(written);
    const changes = changesBetween(this.#digests, digests);
    const config = configAfterReload(this.#config, written);
    const secrets = new Secrets(config, env).all();
    const switches = await Promise.all(this.#followers.map((follower) => follower(config, written)));
    if (stage === 'check') return changes;

    // The old ones stay: running sessions still use them.
    redactor.add(...secrets);
    this.#config = config;
    this.#digests = digestsAfterReload(this.#digests, digests);
    const ends = await Promise.allSettled(switches.map((toNew) => toNew()));
    const failures = ends.flatMap((end) => (end.status === 'rejected' ? redactor.line(messageOf(end.reason)) : []));
    const outcome = { ...changes, note: failures.join(' ') || undefined };
    const level = changes.needRestart.length > 0 || outcome.note ? 'warn' : 'info';
    log[level](['The settings were read again.', ...describeReload(outcome)].join(' '));
    return outcome;
  }
}
