export default {
  testEnvironment: '<rootDir>/test/support/environment.js',
  roots: ['<rootDir>/test'],
  testMatch: ['<rootDir>/test/**/*.test.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: {
    '\\.ts$': [
      '@swc/jest',
      { jsc: { target: 'es2023', parser: { syntax: 'typescript' }, experimental: { keepImportAttributes: true } } },
    ],
  },
  globalSetup: '<rootDir>/test/support/temporal-server.ts',
  globalTeardown: '<rootDir>/test/support/temporal-teardown.ts',
  // One more than CI has cores, as tests often wait for a process or a timer.
  maxWorkers: 3,
  // A worker keeps some of each file's modules, and the larger it is, the more each process that it starts costs.
  workerIdleMemoryLimit: '500MB',
  testTimeout: 120_000,
};
