// Control tracks a working tree in a git folder of its own, so the agent's config, hooks and index do not matter.
// The work is what differs from the tree as setup left it, laid over the base: nothing that setup did is in it.
import { BUNDLE_REF } from './staging.ts';

export const TREE_FILE = 'tree.bundle';
export const CONVERSATION_FILE = 'conversation.tgz';
/** What git said of the files that it could not take. Empty when there were none. */
export const SKIPPED_FILE = 'skipped.txt';

/** A new folder to which setup gave more files than this is left out whole, rather than hashed file by file. */
const LARGE_FOLDER = 200;

const TRACK = String.raw`
export GIT_DIR="$TRACKER" GIT_WORK_TREE="$PWD"
rm -f "$GIT_DIR"/*.lock "$GIT_DIR/${BUNDLE_REF}.lock"

snapshot() {
  # Without this, git stores a copy of each unchanged file, as it cannot touch the mirror's.
  git update-index -q --refresh > /dev/null 2>&1 || true
  if git add --all --ignore-errors 2> "$EXCHANGE/${SKIPPED_FILE}"; then : > "$EXCHANGE/${SKIPPED_FILE}"; else [ $? = 1 ]; fi
  git write-tree
}

# Prints the tree $1 with the changes from $2 to $3.
overlay() (
  git diff-tree -r --no-renames "$2" "$3" > "$GIT_DIR/changes"
  export GIT_INDEX_FILE="$GIT_DIR/overlay"
  git read-tree "$1"
  sed 's/^:[0-9]* \([0-9]*\) [0-9a-f]* \([0-9a-f]*\) [A-Z]/\1 \2/' "$GIT_DIR/changes" | git update-index --index-info
  git write-tree
)`;

/** Even a new checkout differs from its commit, where .gitattributes asks for other line endings than were committed. */
export const START_TRACKING = `${TRACK}
git init --quiet --template=
echo "$OBJECTS" > "$GIT_DIR/objects/info/alternates"
git read-tree "$COMMIT"
snapshot > "$GIT_DIR/after-setup"
git rev-parse "$COMMIT^{tree}"`;

export const MARK_CLEAN = String.raw`${TRACK}
mkdir -p "$GIT_DIR/info"
made() { git --literal-pathspecs -c core.quotePath=false ls-files --others --exclude-standard "$@"; }
{
  # Only a repository inside this one is listed as a folder here.
  made | grep '/$' || true
  made --directory --no-empty-directory | grep '/$' | while IFS= read -r folder; do
    if [ "$(made -- "$folder" | wc -l)" -gt ${LARGE_FOLDER} ]; then printf '%s\n' "$folder"; fi
  done
} > "$GIT_DIR/left-out"
sed 's/[][*? ]/\\&/g; s|^|/|' "$GIT_DIR/left-out" > "$GIT_DIR/info/exclude"
snapshot > "$GIT_DIR/after-setup"`;

export const SAVE_CONVERSATION = `(
  cd "$AGENT_HOME"
  set --
  for path in $CONVERSATIONS; do if [ -e "$path" ]; then set -- "$@" "$path"; fi; done
  # tar exits 1 when a file grows while it is read, as a live conversation does.
  tar -czf "$EXCHANGE/${CONVERSATION_FILE}" -T /dev/null "$@" || [ $? = 1 ]
)`;

export const SAVE = `${TRACK}
${SAVE_CONVERSATION}
snapshot > "$GIT_DIR/now"
overlay "$BASE" "$(cat "$GIT_DIR/after-setup")" "$(cat "$GIT_DIR/now")" > "$GIT_DIR/work"
git commit-tree "$(cat "$GIT_DIR/work")" -p "$BASE" -m Checkpoint > "$GIT_DIR/commit"
git update-ref ${BUNDLE_REF} "$(cat "$GIT_DIR/commit")"
git bundle create --quiet "$EXCHANGE/${TREE_FILE}" "$BASE..${BUNDLE_REF}"
cat "$GIT_DIR/work"`;

export const RESTORE_EDITS = `${TRACK}
git fetch --quiet "$EXCHANGE/${TREE_FILE}" +${BUNDLE_REF}:${BUNDLE_REF}
overlay "$(cat "$GIT_DIR/after-setup")" "$BASE" ${BUNDLE_REF} > "$GIT_DIR/now"
git read-tree --reset -u "$(cat "$GIT_DIR/now")"`;

export const RESTORE_CONVERSATION = `tar -xzf "$EXCHANGE/${CONVERSATION_FILE}" -C "$AGENT_HOME"`;
