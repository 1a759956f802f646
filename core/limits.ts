/** What one sandbox may use, by the names under `sandbox.limits`. */
export interface SandboxLimits {
  memory_mb: number;
  tmp_mb: number;
  disk_mb: number;
  processes: number;
}

/** Why a sandbox was ended. `min_free_mb` is the host's setting: the disk ran low, and this sandbox was filling it. */
export interface LimitMet {
  setting: keyof SandboxLimits | 'min_free_mb';
  value: number;
}

export const MB = 2 ** 20;

export function isAboutDisk({ setting }: LimitMet): boolean {
  return setting === 'disk_mb' || setting === 'min_free_mb';
}
