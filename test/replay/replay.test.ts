import { readdirSync, readFileSync } from 'node:fs';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { workflowBundle } from '../../worker/workflow-bundle.ts';
import * as workflows from '../../workflows/index.ts';

const folder = new URL('../histories/', import.meta.url);
const histories = readdirSync(folder).map((file) => ({ file, text: readFileSync(new URL(file, folder), 'utf8') }));

beforeAll(() =>
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    telemetryOptions: { logging: { filter: { core: 'ERROR' }, forward: {} } },
  }),
);

async function replay(recorded) {
  const all = recorded.map(({ file, text }) => {
    const history = JSON.parse(text);
    return { history, workflowId: history.events[0].workflowExecutionStartedEventAttributes.workflowId ?? file };
  });
  const errors = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: await workflowBundle() },
    all,
  )) {
    if (error) errors.push(`${workflowId}: ${error.message}`);
  }
  return errors;
}

test('the recorded histories, which cover every workflow, replay', async () => {
  const types = histories.map(
    ({ text }) => JSON.parse(text).events[0].workflowExecutionStartedEventAttributes.workflowType.name,
  );
  expect(new Set(types)).toEqual(new Set(Object.keys(workflows)));
  expect(await replay(histories)).toEqual([]);
});

test('a history in which the workflow did something else does not', async () => {
  const { file, text } = histories.find((history) => history.file.includes('issue-delivered'));
  expect(await replay([{ file, text: text.replaceAll('"name":"verify"', '"name":"publish"') }])).toHaveLength(1);
});
