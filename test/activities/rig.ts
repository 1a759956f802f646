import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stringify } from 'yaml';
import { HOST_STEPS, SHORT_STEPS, VERIFY_STEPS } from '../../activities/index.ts';
import { createGitHub } from '../../adapters/github/client.ts';
import { operatorsSandbox } from '../../adapters/sandbox/operators-sandbox.ts';
import { Records } from '../../adapters/store/records.ts';
import { ServedRepos } from '../../adapters/store/served-repos.ts';
import { registerSearchAttributes } from '../../adapters/temporal/namespace.ts';
import { loadConfig } from '../../config/load-config.ts';
import { Secrets } from '../../config/secrets.ts';
import { Redactor } from '../../core/redactor.ts';
import { createLog } from '../../worker/log.ts';
import { openPorts } from '../../worker/ports.ts';
import { fixes } from '../world/scripts.ts';
import { World } from '../world/world.ts';
import { SteppedIssue } from './stepped-issue.ts';

const STEPS = { ...SHORT_STEPS, ...VERIFY_STEPS, ...HOST_STEPS };
/** As many as the workflows' retry policy allows. */
const ATTEMPTS = 3;

/**
 * Like `useWorld`, with the same options, but the real activities run in the test's own process. There is no Control
 * process, webhook, queue or workflow: an Issue moves only when the test advances it.
 */
export function useActivities(options = {}) {
  const rig = new ActivityRig();
  beforeAll(() => rig.open(options));
  afterEach(() => rig.active.clear());
  afterAll(() => rig.close());
  return rig;
}

class ActivityRig extends World {
  /** The Issues that the current test has opened or advanced. */
  active = new Set();
  #issues = new Map();
  #parts = new AsyncDisposableStack();
  #closing = new AbortController();
  #running = new Set();

  async open(given) {
    await super.open(async (world) => {
      const options = typeof given === 'function' ? await given(world) : given;
      return { ...options, start: false, webhooks: false };
    });
    // Activities wake workflows, which Temporal stores and nothing runs.
    await registerSearchAttributes(this.temporal);
    this.configFile = join(this.dir, 'control.yaml');
    await writeFile(this.configFile, stringify(this.config));
    const config = await loadConfig(this.configFile);
    const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...this.env };
    const secrets = new Secrets(config, env);
    const redactor = new Redactor();
    redactor.add(...secrets.all());
    const { temporal, store } = this;
    const shared = {
      ...{ config, temporal, store, redactor, endpoints: secrets.endpoints() },
      records: new Records(store, config),
      served: new ServedRepos(store, config.repos),
      github: createGitHub({ apiUrl: config.github.api_url, credentials: secrets.github(), redactor, store }),
      sandbox: operatorsSandbox(config, secrets.files(), env),
      log: createLog(redactor, { write: (line) => this.log.push(line) }),
    };
    this.ports = await openPorts(shared, { env }, this.#parts);
  }

  /** Runs one attempt at one activity, by its name in Temporal. */
  run(name, input, ports = this.ports) {
    const { signal } = this.#closing;
    const guard = (call) => this.ports.circuits.run(call, 'test');
    const running = STEPS[name](ports)({ signal, guard, assertCurrent: () => signal.throwIfAborted() }, input);
    this.#running.add(running);
    return running.finally(() => this.#running.delete(running));
  }

  async runWithRetries(name, input) {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.run(name, input);
      } catch (error) {
        if (attempt === ATTEMPTS || this.#closing.signal.aborted) throw error;
        this.log.push(`${name} failed: ${error.message}`);
        await sleep(this.ports.config.recovery.backoff);
      }
    }
  }

  adopt(repo, number, agent = fixes()) {
    const issue = Object.assign(new SteppedIssue(this, repo, number), { script: agent });
    this.#issues.set(issue.name, issue);
    this.active.add(issue);
    return issue;
  }

  issueOf(call) {
    return this.#issues.get(/GitHub Issue (\S+#\d+)/.exec(call.prompts[0])[1]);
  }

  /** Advances the test's Issues, and then runs `check`. Repeats that while one of them waits only for time to pass. */
  async eventually(check, issues = [...this.active]) {
    for (let deadline: number | undefined; ; await sleep(100)) {
      const steps = await Promise.all(issues.map((issue) => issue.advance()));
      // From the first rest: on a busy machine, the steps before it can take longer than this.
      deadline ??= Date.now() + 30_000;
      try {
        return await check();
      } catch (error) {
        if (!steps.some(({ forMs }) => Date.now() + forMs < deadline)) throw error;
      }
    }
  }

  async close() {
    this.#closing.abort();
    await Promise.allSettled(this.#running);
    await this.#parts.disposeAsync();
    await super.close();
  }
}
