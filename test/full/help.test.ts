import { useShell } from '../cli/launch.ts';

const shell = useShell();

test('every command has --help with an example of itself', async () => {
  const { code, stdout } = await shell.run(['--help']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Example:\n {2}agent-control /);
  const listed = [
    ...stdout
      .split('Commands:')[1]
      .split('\n\n')[0]
      .matchAll(/^ {2}([a-z-]+)/gm),
  ].map(([, name]) => name);
  expect(listed).toEqual(expect.arrayContaining(['start', 'worker', 'serve', 'demo', 'local-github']));

  for (const name of listed.filter((each) => each !== 'help')) {
    const help = await shell.run([name, '--help']);
    expect(help).toMatchObject({ code: 0, stderr: '' });
    expect(help.stdout).toMatch(new RegExp(`Examples?:\n.*agent-control ${name}\\b`));
    expect(help.stdout).toContain('--config');
  }
});
