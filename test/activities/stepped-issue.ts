import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseRole } from '../../core/issue/role.ts';
import { WorldIssue } from '../world/issue.ts';

const MOST_STEPS = 50;

/** An Issue whose steps the test runs, in place of its workflow. */
export class SteppedIssue extends WorldIssue {
  #workflow = randomUUID();
  #advancing;
  #status;

  get ref() {
    return { repoId: this.repoId, repo: this.repo, number: this.number };
  }

  /** Runs `assess`, without the step that it names. Returns that step and the status. */
  async assess() {
    const input = { issue: this.ref, workflow: this.#workflow, orders: [], busy: true };
    const assessment = await this.world.runWithRetries('assess', input);
    this.#status = assessment.status;
    return assessment;
  }

  /** Writes an assessment's status on the Issue. Returns the status comment. */
  async report({ issue, status: { phase, reason }, reports }) {
    if (reports) await this.world.runWithRetries('report', { issue, status: { phase, reason } });
    return this.statusComments[0];
  }

  /** Assesses and runs the step that is named, until that is `wait`, `end` or `stopBefore`. Returns that last step. */
  async advance(stopBefore) {
    this.world.active.add(this);
    // Steps that `advanceTo` left running finish first.
    await this.#advancing;
    for (let steps = 0; steps < MOST_STEPS; steps++) {
      const assessment = await this.assess();
      const { step, issue } = assessment;
      if (['wait', 'end', stopBefore].includes(step.name)) {
        await this.report(assessment);
        if (step.name === 'end') this.#workflow = randomUUID();
        return step;
      }
      await this.#perform(issue, step);
    }
    throw new Error(`${this.name} does not come to rest: ${this.#status.reason}`);
  }

  /** Advances in the background, and returns once `moment` has come, such as an agent's reaching a gate. */
  advanceTo(moment) {
    this.#advancing = this.advance();
    const early = this.#advancing.then(() => Promise.reject(new Error(`It came to rest: ${this.#status.reason}`)));
    return Promise.race([moment, early]);
  }

  #perform(issue, { name, ...step }) {
    if (name === 'session') return this.#runSession(issue, step);
    if (name === 'graph') return this.#runGraph(issue);
    return this.world.runWithRetries(name, name === 'plan' ? issue : { issue, ...step });
  }

  async #runSession(issue, { session, node, notBefore = 0 }) {
    await sleep(Math.max(0, notBefore - Date.now()));
    const input = { issue, session, node, nonce: 'test', probes: [] };
    const { outage } = await this.world.runWithRetries(
      parseRole(node).kind === 'fan-in' ? 'fanIn' : 'runSession',
      input,
    );
    if (outage) throw new Error(outage.reason);
  }

  /** Runs every open node at once: there are no slots or locks. */
  async #runGraph(issue) {
    const running = new Map();
    for (;;) {
      for (const node of await this.world.run('openNodes', issue)) {
        if (running.has(node.session)) continue;
        const ended = this.#runSession(issue, node).then(() => node.session);
        running.set(node.session, ended);
      }
      if (running.size === 0) return;
      running.delete(await Promise.race(running.values()));
    }
  }

  /** As last assessed. */
  async status() {
    return this.#status;
  }

  /** Advances, and expects the status comment to show the phase, and the text if given. Returns the comment. */
  reaches(phase, text = '') {
    return this.world.eventually(() => {
      expect(this.statusComments).toEqual([expect.stringContaining(`Control: ${phase}\n`)]);
      expect(this.statusComments[0]).toMatch(text);
      return this.statusComments[0];
    }, [this]);
  }

  async settles() {
    await this.advance();
    return this.#status;
  }

  async ends() {
    expect(await this.advance()).toEqual({ name: 'end' });
    return this.#status;
  }
}
