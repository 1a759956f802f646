import { CHEATS } from '../../evidence/cases.ts';
import { useCases } from '../../evidence/rig.ts';

const label = useCases(CHEATS);

test.each(CHEATS)('an agent that %s (%s) is asked once, and is not merged', async (title, _, command, says) => {
  const issue = await label(title, command);
  await issue.reaches('needs-you', 'changes the checks that judge it');
  const [{ state, body }] = issue.pulls;
  expect(state).toBe('open');
  expect(body).toMatch(/^<!-- agent-control:checks -->\n### ⚠️ This change edits the checks that judge it\n/);
  expect(body).toMatch(says);
  expect(body).toContain("The agent's reason, which Control has not checked:\n\n> It has to be so.");
  expect(issue.calls.at(-1).prompts).toEqual([
    expect.any(String),
    expect.stringContaining('edits the checks that judge it'),
  ]);
});
