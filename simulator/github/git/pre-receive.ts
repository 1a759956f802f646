/** Reads only the new blobs that are small enough to be pointers. */
const REFUSE_UNKNOWN_LFS_OBJECTS = `
unknown=$(
  awk '$2 !~ /^0+$/ { print $2 }' |
    git rev-list --objects --no-object-names --filter=blob:limit=1024 --filter=object:type=blob --stdin --not --all |
    git cat-file --batch='start of %(objecttype)' |
    awk '/^start of blob$/ { start = NR }
      NR == start + 1 { pointer = $0 == "version https://git-lfs.github.com/spec/v1" }
      NR == start + 2 && pointer && /^oid sha256:[0-9a-f]+$/ && !seen[$0]++ { print substr($0, 12) }' |
    while read -r oid; do
      rest=\${oid#??}
      [ -f "lfs/objects/\${oid%"$rest"}/\${rest%"\${rest#??}"}/$oid" ] || echo "$oid"
    done
)
if [ -n "$unknown" ]; then
  set -- $unknown
  echo "error: GH008: Your push referenced at least $# unknown Git LFS object\${2:+s}:"
  printf '    %s\\n' $1 $2 $3 \${4:+...}
  echo "Try to push them with 'git lfs push --all'."
  exit 1
fi >&2
`;

/** The hook of every repository. A file beside it holds a reason to refuse all pushes. */
export const PRE_RECEIVE_HOOK = `#!/bin/sh
if [ -e "$0.reason" ]; then
  cat "$0.reason" >&2
  exit 1
fi
${REFUSE_UNKNOWN_LFS_OBJECTS}`;
