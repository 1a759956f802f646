// What the host and the programs in `inside/` say to each other.

/** As a process in the sandbox names them. */
export interface Places {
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

export type Request =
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

export interface Saved {
  tree: string;
  /** What git said of the files that it could not take. Empty when there were none. */
  skipped: string;
  /** Files that were edited inside submodules, and submodules that are at a commit of the agent's own. */
  inSubmodules: string[];
  hasStash: boolean;
  /** The newest commit of the base branch in the agent's own history. Empty when git cannot tell. */
  forkPoint: string;
}

export interface Result {
  /** The baseline cannot be read. */
  isDamaged?: boolean | undefined;
  saved?: Saved | undefined;
  paths?: string[] | undefined;
}

export interface ServicePlan {
  name: string;
  run: string;
  ready?: string | undefined;
  timeout: number;
  logFile: string;
}

export interface ServicesPlan {
  services: ServicePlan[];
  /** A null stands for the Node that runs Control. Without a program, commands come on standard input. */
  program?: (string | null)[] | undefined;
}

/** One for each service, on standard error. */
export interface ServiceEvent {
  name: string;
  isReady: boolean;
  exitCode?: number | undefined;
  output: string;
}

export type CommandEvent =
  { output: string } | { exitCode: number; logs: { name: string; exitCode: number | null; output: string }[] };
