/** One request to a repository's API, or one git command that talks to it. */
export interface RemoteCall<Value> {
  repo: string;
  /** What kind of call it is, such as `git push`. Each kind fails and recovers on its own. */
  route: string;
  /** What it is about, such as one Issue's URL. */
  target: string;
  signal: AbortSignal | undefined;
  run(signal: AbortSignal | undefined): Promise<Value>;
  /** Whether the error means that the server hangs or fails, as against an answer that the caller dislikes. */
  isFault(error: unknown): boolean;
  /** Tries whether such a call would work, and changes nothing. */
  probe?: ((signal: AbortSignal | undefined) => Promise<unknown>) | undefined;
}

/** Makes the call, or throws a `RepoOutageError` in its place. */
export type Guard = <Value>(call: RemoteCall<Value>) => Promise<Value>;

export const unguarded: Guard = ({ run, signal }) => run(signal);
