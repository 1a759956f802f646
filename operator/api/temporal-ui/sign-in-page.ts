import type { FastifyReply } from 'fastify';

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'";

/** The form posts to the address that was asked for, which opens once the token is right. */
export function sendSignInPage(reply: FastifyReply, wasWrong: boolean): FastifyReply {
  return reply
    .code(401)
    .header('content-security-policy', POLICY)
    .type('text/html; charset=utf-8')
    .send(`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Sign in to Control's Temporal</title>
<style>
  form { display: grid; gap: 0.75rem; max-width: 22rem; margin: 20vh auto; font: 1rem system-ui, sans-serif }
  h1, p { margin: 0 }
  input, button { padding: 0.5rem; font: inherit }
</style>
<form method="post">
  <h1>Control's Temporal</h1>
  <label for="token">API token</label>
  <input id="token" name="token" type="password" autocomplete="off" required autofocus>
  ${wasWrong ? '<p role="alert"><strong>The token is wrong.</strong></p>' : ''}
  <button>Sign in</button>
  <p><code>agent-control token</code> prints it.</p>
</form>
</html>
`);
}
