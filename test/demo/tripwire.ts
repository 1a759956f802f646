import { once } from 'node:events';
import { createServer } from 'node:net';

/** A listener that nothing may reach, and an environment in which every proxy and service leads to it. */
export async function startTripwire() {
  const visits = [];
  const server = createServer((socket) => {
    const visit = { said: '' };
    visits.push(visit);
    socket.on('error', () => {});
    socket.once('data', (data) => {
      visit.said = data.toString().slice(0, 200);
      socket.destroy();
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const proxies = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY'].flatMap((name) => [name, name.toLowerCase()]);
  const env = Object.fromEntries([...proxies, 'OPENAI_BASE_URL', 'GITHUB_API_URL'].map((name) => [name, url]));
  return { url, env, visits, close: () => server.close() };
}
