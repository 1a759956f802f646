import type { Readable, Writable } from 'node:stream';
import type { LimitMet, SandboxLimits } from '../../core/limits.ts';
import type { ChosenLimits } from './limits/defaults.ts';

export interface SandboxSettings {
  driver: 'bubblewrap' | 'none';
  /** Extra host paths that every sandbox may read. */
  readPaths: string[];
  /** Host files and folders that stay hidden even under a mounted path. */
  hiddenPaths: string[];
  /** The operator's PATH, whose toolchains are mounted read-only. */
  path: string;
  env: Record<string, string>;
  /** The operator's variables, which say where version managers keep their settings. This process's by default. */
  hostEnv?: Record<string, string | undefined>;
  /** Those that are left out follow the host's size. */
  limits?: ChosenLimits;
  /** Where its workspaces are, how many sessions it takes, and how much of that disk must stay free. */
  host?: { folder: string; capacity: number; minFreeMb: number };
  /** Whether a process inside may make user namespaces of its own. */
  userNamespaces?: boolean;
}

export interface Mount {
  host: string;
  inside: string;
  writable?: boolean;
}

export interface Command {
  argv: string[];
  mounts: Mount[];
  env: Record<string, string>;
}

export interface SandboxSpec {
  /** Host folder that is the working directory. */
  workspace: string;
  /** Of the workspace. Only bubblewrap can enforce it. */
  readOnly?: boolean;
  /** Host folder that is the writable home. */
  home: string;
  mounts?: Mount[];
  env?: Record<string, string>;
  /** The one way out. Without it there is no network at all. */
  gateway?: GatewayAddress;
  /** Called for each of its sandboxes that was ended at a limit. */
  onLimit?: ((met: LimitMet) => void) | undefined;
}

export interface GatewayAddress {
  socketPath: string;
  /** The allowed hosts that are on the host's loopback, which a sandbox serves at the same address on its own. */
  loopbackHosts?: HostPort[];
  /** A host folder with the certificates that tools should trust. */
  certificates?: string;
  /** The variables that hold the registries' tokens on the host. */
  tokenVariables?: string[];
  /** Aborts when the gateway closes. */
  closed?: AbortSignal;
}

export interface HostPort {
  /** A lower-case name, or an IP address without brackets. */
  host: string;
  port: number;
}

export interface SandboxProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves, and never rejects, once the process and all that it started are gone. Null means killed. */
  exited: Promise<number | null>;
  /** The limit at which it was ended, which counts as killed. Certain only once it has exited. */
  readonly limitMet?: LimitMet | undefined;
  kill(): void;
}

export interface SpawnOptions {
  env?: Record<string, string>;
  mounts?: Mount[];
  /** Aborting kills the process and all that it started. */
  signal?: AbortSignal;
  /** Sends standard error to `stdout` too, in the order written. */
  mergeOutput?: boolean;
  /** It only deletes, and so may run in a workspace that is over its limit. */
  freesDisk?: boolean | undefined;
}

/** Folders, mounts and a gateway, ready to run processes in. Each spawn starts a new sandbox with them. */
export interface OpenSandbox {
  spec: SandboxSpec;
  /** The workspace and the home, as a process inside names them. */
  workspace: string;
  home: string;
  /** The gateway, as a process inside reaches it. */
  gatewayUrl: string;
  /** A mount, as a process inside names it. */
  pathOf(mount: Mount): string;
  spawn(argv: string[], options?: SpawnOptions): SandboxProcess;
}

export interface Sandbox {
  open(spec: SandboxSpec): Promise<OpenSandbox>;
  /** Hides these host paths too, from every process that starts from now on. */
  hide(paths: string[]): void;
  /** Why no sandbox can run on this host and how to fix it, or undefined when one just ran. */
  problem(): Promise<string | undefined>;
  /** A digest of the toolchain that a sandbox opened from now on sees. It changes when a tool is upgraded. */
  fingerprint(): Promise<string>;
  /** What each sandbox may use, and whether a cgroup enforces that. Undefined with the driver `none`. */
  limits(): (SandboxLimits & { cgroup: boolean }) | undefined;
}

/** What the relay inside a sandbox is told. */
export interface RelaySettings {
  socketPath: string;
  port: number;
  loopbackHosts: HostPort[];
  env: Record<string, string>;
}
