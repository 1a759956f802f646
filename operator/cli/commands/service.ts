import { flushCompileCache } from 'node:module';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { aborted } from 'node:util';
import { Command } from 'commander';
import { loadConfig } from '../../../config/load-config.ts';
import type { ServiceMode } from '../../../worker/service.ts';
import { hangUps } from '../hang-ups.ts';
import { interruption } from '../interruption.ts';

const STOP_WITHIN_MS = 60_000;

const DESCRIPTIONS: Record<ServiceMode, string> = {
  start: 'run all of Control in one process, on the embedded Temporal unless temporal.address is set',
  worker: 'run workflows, sessions and verification, against the Temporal at temporal.address',
  serve: 'receive webhooks and serve the API, against the Temporal at temporal.address',
};

export function serviceCommand(role: ServiceMode): Command {
  return new Command(role)
    .description(DESCRIPTIONS[role])
    .addHelpText('after', `\nExample:\n  GITHUB_TOKEN=… OPENAI_API_KEY=… agent-control ${role} --config control.yaml`)
    .action(async (_options, command: Command) => {
      const interrupted = interruption();
      const onHangUp = hangUps();
      const file = command.optsWithGlobals<{ config: string }>().config;
      const config = await loadConfig(file);
      const { startService } = await import('../../../worker/service.ts');
      const options = {
        role,
        config,
        configFile: resolve(file),
        env: process.env,
        logTo: process.stderr,
        signal: interrupted,
      };
      const service = await startService(options).catch((error: unknown) => {
        if (!interrupted.aborted) throw error;
      });
      if (!service) return;
      onHangUp(() => interrupted.aborted || service.reload());
      // Node would write the cache at exit, which a killed process never reaches.
      flushCompileCache();
      try {
        await Promise.race([aborted(interrupted, process), service.failure]);
      } finally {
        service.log.info('Control is stopping.');
        // A worker cannot finish its shutdown while Temporal is unreachable, and exiting at any point is safe.
        await Promise.race([service.stop(), sleep(STOP_WITHIN_MS)]);
      }
    });
}
