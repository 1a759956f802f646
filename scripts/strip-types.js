// Node runs TypeScript everywhere but under node_modules, which is where npm installs Control. A build is no way out:
// `npm install --global` of a git URL leaves a dangling link when the package has a `prepare` script.
import { readFileSync } from 'node:fs';
import { registerHooks, stripTypeScriptTypes } from 'node:module';

const ROOT = new URL('../', import.meta.url).href;

/** A global installation has its dependencies under the root too. */
const isOwnSource = (url) => url.startsWith(ROOT) && url.endsWith('.ts') && !url.startsWith(`${ROOT}node_modules/`);

registerHooks({
  load(url, context, nextLoad) {
    if (!isOwnSource(url)) return nextLoad(url, context);
    return { format: 'module', source: stripTypeScriptTypes(readFileSync(new URL(url), 'utf8')), shortCircuit: true };
  },
});
