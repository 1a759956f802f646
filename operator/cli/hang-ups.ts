import { noop } from 'es-toolkit';

/** Keeps SIGHUP from ending a service. The function returned sets what it does, and makes up for any that came before. */
export function hangUps(): (handle: () => unknown) => void {
  let isPending = false;
  let act = (): void => {
    isPending = true;
  };
  process.on('SIGHUP', () => act());
  // A terminal that closes sends one too, and every later write to it fails.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', noop);
  return (handle) => {
    act = handle;
    if (isPending) act();
  };
}
