// What the host and the programs in `inside/` say to each other.
import { z } from 'zod';
import type { Policy } from '../../config/policy.ts';
import type { Instructions } from '../../core/providers/inventory.ts';

/** As a process in the sandbox names them. */
export interface JobDirs {
  mirror: string;
  home: string;
  exchange: string;
  /** Control's notes on this checkout, which its commands and its agent never see. */
  tracker: string;
  temp: string;
  /** The objects of unpublished commits. */
  staging?: string | undefined;
}

export interface Origin {
  url: string;
  baseBranch: string;
}

export interface Source {
  url: string;
  /** Its mirror, from the folder of the repository's own. */
  mirror: string;
}

export interface SubmoduleSource extends Source {
  path: string;
  /** The path of the submodule that it is in, or empty. */
  parent: string;
  commit: string;
}

export interface CloneRequest {
  job: 'clone';
  source: Source;
  baseBranch: string;
  branch: string;
  commit: string;
  submodules: SubmoduleSource[];
  /** The inputs of an install whose result is in the folder already. */
  installed: string[];
  /** Leaves only these files, and no `.git`. */
  only?: string[];
  /** `done` when there is only an install, which saves the job that follows `setup`. */
  setUp: 'none' | 'done' | 'to-come';
  /** Set when an agent will work here. */
  base?: string | undefined;
}

export interface ApplyRequest {
  job: 'apply';
  base: string;
  commit: string;
  submodules: SubmoduleSource[];
}

export interface FreeDiskRequest {
  job: 'free-disk';
  keepBytes: number;
  /** Their folders in the home. */
  conversations: string[];
}

export interface InstructionsRequest {
  job: 'replace-instructions';
  base: string;
  /** Every file with one of these names gives way to `files`. */
  names: string[];
  files: Instructions[];
}

export type Request =
  | InstructionsRequest
  | CloneRequest
  | ApplyRequest
  | FreeDiskRequest
  /** With `base`, an agent will work here. */
  | { job: 'after-set-up'; base: string | undefined }
  | { job: 'catch-up'; origin: Origin; base: string }
  | { job: 'restore-checkout'; origin: Origin }
  | { job: 'restore-home' }
  /** Without `base`, only the conversations. */
  | { job: 'save'; base: string | undefined; conversations: string[] };

export interface Job {
  request: Request;
  dirs: JobDirs;
}

const saved = z.object({
  tree: z.string(),
  /** What git said of the files that it could not take. Empty when there were none. */
  skipped: z.string(),
  /** Files that were edited inside submodules, and submodules that are at a commit of the agent's own. */
  inSubmodules: z.array(z.string()),
  hasStash: z.boolean(),
  /** The newest commit of the base branch in the agent's own history. Empty when git cannot tell. */
  forkPoint: z.string().regex(/^([0-9a-f]{40})?$/),
});
export type Saved = z.output<typeof saved>;

/** `isDamaged`: the baseline cannot be read. */
export const jobResult = z.object({ isDamaged: z.boolean(), saved, paths: z.array(z.string()) }).partial();
export type Result = z.output<typeof jobResult>;

export type ServiceSettings = Policy['services'][string] & { name: string; logFile: string };

export interface ServicesRequest {
  services: ServiceSettings[];
  /** A null stands for the Node that runs Control. Without a program, commands come on standard input. */
  program?: (string | null)[] | undefined;
}

/** One for each service, on standard error. */
export const serviceEvent = z.object({
  name: z.string(),
  isReady: z.boolean(),
  exitCode: z.number().optional(),
  output: z.string(),
});
export type ServiceEvent = z.output<typeof serviceEvent>;

const serviceLog = z.object({ name: z.string(), exitCode: z.number().nullable(), output: z.string() });
export const commandEvent = z.union([
  z.object({ output: z.string() }),
  z.object({ exitCode: z.number(), logs: z.array(serviceLog) }),
]);
export type CommandEvent = z.output<typeof commandEvent>;
