import { omit } from 'es-toolkit';
import { POLICY_PATH } from '../../config/policy.ts';
import { messageOf, SetupError } from '../../core/errors.ts';
import { SAMPLE_CHECK, SAMPLE_FILES, sampleScript } from '../demo/sample.ts';
import { createRepository } from '../git-repository.ts';
import { type ScriptedModel, startScriptedModel } from '../model/scripted-model.ts';
import type { LocalGitHub } from './local-github.ts';

/** The demo's project before Control is set up for it: with a test script, and no policy. */
export async function addSample(github: LocalGitHub, folder: string): Promise<void> {
  const manifest = { ...JSON.parse(SAMPLE_FILES['package.json']), scripts: { test: SAMPLE_CHECK } };
  const files = { ...omit(SAMPLE_FILES, [POLICY_PATH]), 'package.json': `${JSON.stringify(manifest, null, 2)}\n` };
  await createRepository(folder, files);
  await github.addRepository('acme/shop', folder);
}

export function startSampleModel(port: number): Promise<ScriptedModel> {
  return startScriptedModel({ key: 'scripted-key', script: sampleScript('issue'), port }).catch((error: unknown) => {
    throw new SetupError(`The scripted model cannot listen (${messageOf(error)}). Choose another --model-port.`);
  });
}
