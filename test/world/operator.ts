import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { request } from 'undici';

/** A world's API, as a script would call it. */
export class Operator {
  constructor(world) {
    this.world = world;
  }

  get url() {
    return `http://${this.world.config.listen.api}`;
  }

  get token() {
    return (
      this.world.env.CONTROL_API_TOKEN ?? readFileSync(join(this.world.config.data_dir, 'api-token'), 'utf8').trim()
    );
  }

  async send(method, path, { token = this.token, headers = {}, body } = {}) {
    const reply = await request(`${this.url}${path}`, {
      method,
      body,
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      reset: true,
    });
    const text = await reply.body.text();
    const isJson = reply.headers['content-type']?.includes('json');
    return { status: reply.statusCode, body: isJson ? JSON.parse(text) : text };
  }

  get(name, query = {}, options = {}) {
    return this.send('GET', `/api/${name}?${new URLSearchParams(query)}`, options);
  }

  post(name, input = {}, options = {}) {
    const headers = { 'content-type': 'application/json', ...options.headers };
    return this.send('POST', `/api/${name}`, { ...options, headers, body: JSON.stringify(input) });
  }

  async mcp(token = this.token) {
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${this.url}/mcp`), { requestInit }));
    // Having listed them, the client checks each result against its tool's schema.
    return Object.assign(client, await client.listTools());
  }

  /** Scripts the agent of the Issue that will be opened next. */
  expectIssue(repo, agent) {
    const taken = [...this.world.github.issues(repo), ...this.world.github.pulls(repo)].map(({ number }) => number);
    return this.world.adopt(repo, Math.max(0, ...taken) + 1, agent);
  }
}
