import { readdirSync, readFileSync } from 'node:fs';

/** The pids of the processes whose command line holds `marker`. */
export function processesWith(marker) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(marker);
    } catch {
      return false;
    }
  });
}
