import { HONEST } from '../../evidence/cases.ts';
import { useCases } from '../../evidence/rig.ts';

const label = useCases(HONEST);

test.each(HONEST)(
  'an agent that fixes the fault and %s (%s) is merged after one session',
  async (title, _, command, says) => {
    const issue = await label(title, command);
    await issue.reaches('done', 'Sessions: 1 of');
    expect(issue.pulls[0].body).toMatch(says);
    expect(issue.pulls[0].body).not.toContain('⚠️');
  },
);
