import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { AgentResult } from '../../config/agent-result.ts';
import { unlessMissing } from '../store/disk.ts';
import { removeTree } from '../store/host-folder.ts';
import { Checkout, type CheckoutPlace } from './checkout.ts';
import { BUNDLE_REF } from './staging.ts';

export const TREE_FILE = 'tree.bundle';
export const CONVERSATION_FILE = 'conversation.tgz';

/** Kept beside the workspace, out of the agent's reach. Without it, the workspace counts as unfinished. */
export interface WorkspaceState {
  /** The attempt that used it last. */
  fence: number;
  base: string;
  /** The tree as setup left it: what counts as no change. */
  cleanTree: string;
  conversations: Record<string, string>;
  /** A turn that ended but whose work has not reached the store yet. */
  finished?: FinishedTurn;
}

export interface FinishedTurn {
  session: number;
  result: AgentResult;
  /** The messages that reached the conversation. */
  seen: string[];
}

// Control tracks the working tree in a git folder of its own, so the agent's config, hooks and index do not matter.
const TRACK = `
export GIT_DIR="$TRACKER" GIT_WORK_TREE="$PWD"
rm -f "$GIT_DIR/index.lock" "$GIT_DIR/${BUNDLE_REF}.lock"`;

const MARK_CLEAN = `${TRACK}
git init --quiet --template=
echo "$OBJECTS" > "$GIT_DIR/objects/info/alternates"
git read-tree "$BASE"
mkdir -p "$GIT_DIR/info"
git -c core.quotePath=false ls-files --others --exclude-standard --directory --no-empty-directory > "$GIT_DIR/made"
sed 's/[][*? ]/\\\\&/g; s|^|/|' "$GIT_DIR/made" > "$GIT_DIR/info/exclude"
git add --all
git write-tree`;

const SAVE = `${TRACK}
(
  cd "$AGENT_HOME"
  set --
  for path in $CONVERSATIONS; do if [ -e "$path" ]; then set -- "$@" "$path"; fi; done
  # tar exits 1 when a file grows while it is read, as a live conversation does.
  tar -czf "$EXCHANGE/${CONVERSATION_FILE}" -T /dev/null "$@" || [ $? = 1 ]
)
git add --all
tree=$(git write-tree)
git update-ref ${BUNDLE_REF} "$(git commit-tree "$tree" -p "$BASE" -m Checkpoint)"
git bundle create --quiet "$EXCHANGE/${TREE_FILE}" "$BASE..${BUNDLE_REF}"
echo "$tree"`;

const RESTORE_EDITS = `${TRACK}
git fetch --quiet "$EXCHANGE/${TREE_FILE}" +${BUNDLE_REF}:${BUNDLE_REF}
git read-tree --reset -u ${BUNDLE_REF}`;

const RESTORE_CONVERSATION = `tar -xzf "$EXCHANGE/${CONVERSATION_FILE}" -C "$AGENT_HOME"`;

export async function readWorkspaceState(folder: string): Promise<WorkspaceState | undefined> {
  const text = await unlessMissing(readFile(join(folder, 'state.json'), 'utf8'));
  return text === undefined ? undefined : (JSON.parse(text) as WorkspaceState);
}

/** The state goes first, so that a crash cannot leave half a workspace that counts as whole. */
export async function removeWorkspace(folder: string): Promise<void> {
  await removeTree(join(folder, 'state.json'));
  await removeTree(folder);
}

/** The checkout that an Issue's sessions share. */
export class Workspace {
  readonly checkout: Checkout;
  readonly folder: string;
  readonly exchange: string;

  constructor(place: CheckoutPlace) {
    this.checkout = new Checkout(place);
    this.folder = place.folder;
    this.exchange = place.exchange;
  }

  writeState(state: WorkspaceState): Promise<void> {
    return writeFileAtomic(join(this.folder, 'state.json'), JSON.stringify(state));
  }

  /** Call it after setup: the files that setup made are never committed. Returns the tree. */
  markClean(base: string, signal: AbortSignal): Promise<string> {
    return this.#tracking(MARK_CLEAN, { BASE: base }, signal);
  }

  /** Leaves the conversation and the working tree in the exchange folder, and returns the tree. */
  save(base: string, conversationPaths: string[]): Promise<string> {
    return this.#tracking(SAVE, { BASE: base, CONVERSATIONS: conversationPaths.join(' ') });
  }

  async restoreEdits(signal: AbortSignal): Promise<void> {
    await this.#tracking(RESTORE_EDITS, {}, signal);
  }

  async restoreConversation(signal: AbortSignal): Promise<void> {
    await this.checkout.script(RESTORE_CONVERSATION, {}, { signal });
  }

  async #tracking(script: string, values: Record<string, string>, signal?: AbortSignal): Promise<string> {
    const host = join(this.folder, 'tracker');
    await mkdir(host, { recursive: true });
    const mounts = { TRACKER: { host, inside: '/control/tracker', writable: true } };
    return this.checkout.script(script, values, { signal, mounts });
  }
}
