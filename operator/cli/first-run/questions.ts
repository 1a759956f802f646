import { intro, isCancel, outro, select, text } from '@clack/prompts';
import { attempt, mapValues, pick } from 'es-toolkit';
import type { Environment } from '../../../config/secrets.ts';
import { AGENTS, kindsSpeaking } from '../../../core/agent-kinds.ts';
import { messageOf } from '../../../core/errors.ts';
import type { ModelApi } from '../../../core/model.ts';
import { type Answers, repoName, resolveModel, webhookAddress } from './choices.ts';

/** Asks for what the flags left open. The questions go to standard error, so that `--json` stays clean. */
export async function ask(flags: Answers, env: Environment): Promise<Answers> {
  const answers = { ...flags };
  intro('Set up Control', { output: process.stderr });
  answers.repo = await line('Which repositories? OWNER/NAME, with spaces between', '', (typed) =>
    typed.split(/[\s,]+/).map(repoName),
  );
  await askModel(answers, env);

  const [owner] = answers.repo[0]?.split('/') ?? [];
  const signIn =
    answers.app ??
    (await choice<NonNullable<Answers['app']> | 'token'>('How does Control sign in to GitHub?', 'token', {
      token: 'With the token in GITHUB_TOKEN',
      organization: `As a new GitHub App of the organization ${owner}`,
      user: `As a new GitHub App of the user ${owner}`,
    }));
  if (signIn !== 'token') {
    answers.app = signIn;
    answers.webhookUrl ??= await line('Its public URL for webhooks? Leave it empty to poll', '', (typed) =>
      typed ? webhookAddress(typed) : undefined,
    );
  }
  outro('That is all.', { output: process.stderr });
  return answers;
}

async function askModel(answers: Answers, env: Environment): Promise<void> {
  const fallback = (): ReturnType<typeof resolveModel> => resolveModel(answers, env);
  const field = (key: 'endpointUrl' | 'model' | 'keyEnv') => (typed: string) => {
    resolveModel({ ...answers, [key]: typed }, env);
    return typed;
  };
  const apis = answers.agent && AGENTS[answers.agent].apis;
  if (apis?.length === 1) answers.api ??= apis[0];
  answers.api ??= await choice<ModelApi>('Which API does your model speak?', fallback().endpoint.api, {
    'openai-responses': "OpenAI's Responses API",
    'anthropic-messages': "Anthropic's Messages API",
    'openai-chat': 'Chat Completions, as most self-hosted servers do',
  });
  answers.endpointUrl ??= await line('Where is it served?', fallback().endpoint.url, field('endpointUrl'));
  answers.model ??= await line('Which model?', fallback().model, field('model'));
  if (!answers.keyless && !answers.keyEnv) {
    const question = 'Which environment variable holds its key? "none" if it needs no key';
    answers.keyEnv = await line(question, fallback().endpoint.keyEnv ?? '', field('keyEnv'));
    answers.keyless = answers.keyEnv === 'none';
  }
  const kinds = kindsSpeaking(answers.api);
  if (kinds.length > 1) {
    const titles = mapValues(pick(AGENTS, kinds), ({ title, optional }) =>
      optional ? `${title}, which you install yourself` : title,
    );
    answers.agent ??= await choice('Which agent by default?', kinds[0], titles);
  }
}

/** Asks again until `read` takes the answer. */
async function line<Value>(message: string, fallback: string, read: (typed: string) => Value): Promise<Value> {
  const readOrDefault = (typed = ''): Value => read(typed.trim() || fallback);
  const validate = (typed: string | undefined): string | undefined => {
    const [error] = attempt(() => readOrDefault(typed));
    return error ? messageOf(error).replace(/^--[\w-]+:?/, 'The answer:') : undefined;
  };
  const options = { message, placeholder: fallback, defaultValue: fallback, validate, output: process.stderr };
  return readOrDefault(unlessCancelled(await text(options)));
}

async function choice<Value extends string>(
  message: string,
  initialValue: Value,
  labels: Record<Value, string>,
): Promise<Value> {
  const options = Object.entries<string>(labels).map(([value, label]) => ({ value, label }));
  return unlessCancelled(await select<string>({ message, options, initialValue, output: process.stderr })) as Value;
}

function unlessCancelled(answer: string | symbol): string {
  if (isCancel(answer)) throw new Error('Cancelled. Nothing was written.');
  return answer as string;
}
