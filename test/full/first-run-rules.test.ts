import { useFirstRun } from '../first-run/setting.ts';

const the = useFirstRun();

test('doctor says which rules of the default branch Control could never meet', async () => {
  const { github } = the;
  const repos = ['plain', 'ruleset', 'classic', 'locked', 'manual', 'linear'].map((name) => `acme/${name}`);
  for (const repo of repos) {
    const merge = repo === 'acme/manual' ? 'manual' : 'auto';
    await the.addRepository(repo, { '.github/control.yaml': `verify: [git log]\nmerge: ${merge}` });
  }
  github.addRuleset('acme/plain', { approvals: 1, requiredChecks: ['ci'], deployments: ['staging'] });
  github.addRuleset('acme/ruleset', { name: 'Strict', signatures: true, locked: true });
  github.protectBranch('acme/classic', { signatures: true, pushers: ['maintainer'] });
  github.protectBranch('acme/locked', { locked: true });
  github.setPermission('control', 'admin', 'acme/locked');
  github.addRuleset('acme/manual', { locked: true });
  github.protectBranch('acme/linear', { linearHistory: true });
  github.configureRepository('acme/linear', { allow_squash_merge: false });
  await the.configure({ repos });

  const { found } = await the.doctor({}, ['--quick']);
  expect(found).toMatchObject({
    'acme/plain rules': expect.stringMatching(
      /^ok: no rule of main shuts Control out\n.*deployments to succeed: staging/,
    ),
    'acme/ruleset rules': expect.stringMatching(
      /^warn: .*"Require signed commits" \(ruleset "Strict"\).*\n.*"Restrict updates" \(ruleset "Strict"\)/,
    ),
    'acme/classic rules': expect.stringMatching(/^warn: .*signed commits" \(classic protection\).*\n.*who can push/),
    'acme/locked rules': expect.stringMatching(/^warn: .*"Lock branch"/),
    'acme/manual rules': expect.stringMatching(/^ok: only a person can merge into main\n.*"Restrict updates"/),
    'acme/linear rules': expect.stringMatching(/^warn: .*no merge method/),
  });
});
