import { execa } from 'execa';
import { AGENT_KINDS, kindsSpeaking } from '../../core/agent-kinds.ts';
import { MODEL_APIS } from '../../core/model.ts';

test.each(MODEL_APIS)('some agent speaks %s', (api) => {
  expect(kindsSpeaking(api)).not.toEqual([]);
});

test('only the drivers and the simulator name a kind of agent', async () => {
  const search = ['grep', '-lE', `'(${AGENT_KINDS.join('|')})'`, '--', '*.ts', ':!test', ':!bench', ':!simulator'];
  const files = (await execa('git', search)).stdout.split('\n');

  expect(files).toContain('adapters/agents/pi/pi.ts');
  expect(files.filter((file) => !file.startsWith('adapters/agents/'))).toEqual([]);
});
