import { TestEnvironment } from 'jest-environment-node';

/**
 * Jest loads a test file's imports anew for each file, and this module once for each worker. The checks against
 * GitHub's API description take seconds to compile, so they are kept here.
 */
export default class Environment extends TestEnvironment {
  async setup() {
    await super.setup();
    this.global.gitHubViolationsIn = (await import('./github-checks.ts')).violationsIn;
  }
}
