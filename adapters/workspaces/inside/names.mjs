// What the host and the programs in this folder call the things that they exchange.

/** The one ref in every bundle that Control makes. */
export const BUNDLE_REF = 'refs/control/work';

export const RESULT_FILE = 'result.json';
export const TREE_FILE = 'tree.bundle';
export const CONVERSATION_FILE = 'conversation.tgz';
export const CHECKOUT_FILE = 'checkout.tgz';
/** Followed by the id of the Git LFS object that the file holds. */
export const LFS_PREFIX = 'lfs-';

export const MAX_LFS_POINTER_BYTES = 1024;

/**
 * The id of the object that a Git LFS pointer stands for. Undefined for any other text.
 * @param {string} text
 */
export function lfsObjectOf(text) {
  return /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n/.exec(text)?.[1];
}

/**
 * @param {string} gitFolder
 * @param {string} oid
 */
export function lfsPath(gitFolder, oid) {
  return `${gitFolder}/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
}
