import { withAvailableKey } from '../../config/available-key.ts';
import { controlSchema } from '../../config/control-schema.ts';
import { chooseModel } from '../../simulator/demo/live-model.ts';

const BOTH = { OPENAI_API_KEY: 'open', ANTHROPIC_API_KEY: 'anthropic' };
const ANTHROPIC_ONLY = { ANTHROPIC_API_KEY: 'anthropic' };

function choose(flags, env) {
  return chooseModel(withAvailableKey(controlSchema.parse({ repos: ['a/b'] }), flags, env), flags, env);
}

test.each([
  [{}, BOTH, 'codex', 'openai-responses', 'open'],
  [{ agent: 'pi' }, BOTH, 'pi', 'openai-responses', 'open'],
  [{}, ANTHROPIC_ONLY, 'pi', 'anthropic-messages', 'anthropic'],
  [{ api: 'anthropic-messages' }, BOTH, 'pi', 'anthropic-messages', 'anthropic'],
  [{ api: 'openai-chat', keyEnv: 'OWN' }, { ...BOTH, OWN: 'own' }, 'pi', 'openai-chat', 'own'],
])('with no configuration, %j and %j choose %s on %s', (flags, env, kind, api, key) => {
  expect(choose(flags, env)).toMatchObject({ agent: { kind }, endpoint: { api }, key });
});

test.each([
  [{}, { OPENAI_API_KEY: ' ' }, 'set OPENAI_API_KEY'],
  [{ agent: 'codex' }, ANTHROPIC_ONLY, 'ANTHROPIC_API_KEY works too, with Pi'],
  [{ endpointUrl: 'http://127.0.0.1:1/v1' }, ANTHROPIC_ONLY, 'set OPENAI_API_KEY'],
  [{ agent: 'codex', api: 'openai-chat' }, BOTH, 'add --agent pi'],
  [{ agent: 'constructor' }, BOTH, '--agent must be one of codex, pi'],
  [{ endpointUrl: 'localhost:8000' }, BOTH, '--endpoint-url must be an http or https URL'],
  [{ keyEnv: 'sk-pasted' }, BOTH, /^--key-env takes the name of a variable, not its value\.$/],
])('%j with %j is refused', (flags, env, message) => {
  expect(() => choose(flags, env)).toThrow(message);
});
