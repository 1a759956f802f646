// Linux lists every TCP socket with its owner, so a loopback server can tell which user is calling.
import { readFile } from 'node:fs/promises';

/** @import { Socket } from 'node:net' */
/** @typedef {(socket: Socket) => Promise<number | undefined>} OwnerLookup */

/** The second lists IPv6 sockets, which can call an IPv4 address too. It is missing where IPv6 is off. */
export const SOCKET_TABLES = process.platform === 'linux' ? ['/proc/self/net/tcp', '/proc/self/net/tcp6'] : [];

/** A table is read in pages, and one that changes between them can lose a row. */
const TRIES = 2;

/**
 * Finds the user id at the other end of a connection to 127.0.0.1. Undefined if the caller has hung up, or outside Linux.
 * @param {() => Promise<string[]>} [readTables]
 * @returns {OwnerLookup}
 */
export function createOwnerLookup(readTables = readOwnTables) {
  const read = batched(readTables);
  /** @type {WeakMap<Socket, Promise<number | undefined>>} */
  const known = new WeakMap();

  /** @type {OwnerLookup} */
  async function look({ remoteAddress, remotePort, localAddress, localPort }) {
    if (!remoteAddress || !remotePort || !localAddress || !localPort) return undefined;
    const [from, to] = [asListed(remoteAddress, remotePort), asListed(localAddress, localPort)];
    for (let tries = 0; tries < TRIES; tries++) {
      const owner = ownerIn(await read(), from, to);
      if (owner !== undefined) return owner;
    }
    return undefined;
  }
  return (socket) => {
    const owner = known.get(socket) ?? look(socket);
    known.set(socket, owner);
    return owner;
  };
}

/**
 * Root could take any file or process of the user's anyway. Outside Linux nobody can be told apart.
 * @param {number | undefined} owner
 * @param {number | undefined} user
 */
export function isUserOrRoot(owner, user) {
  return SOCKET_TABLES.length === 0 || (owner !== undefined && [user, 0].includes(owner));
}

function readOwnTables() {
  return Promise.all(SOCKET_TABLES.map((path) => readFile(path, 'latin1').catch(() => '')));
}

/**
 * @param {string[]} tables
 * @param {string} from
 * @param {string} to
 */
function ownerIn(tables, from, to) {
  for (const row of tables.flatMap((table) => table.split('\n')).filter((line) => line.includes(from))) {
    const [, local, remote, , , , , uid, , inode] = row.trim().split(/\s+/);
    // A socket that its program has closed has no inode, and is listed as root's whoever sent its data.
    if (local?.endsWith(from) && remote?.endsWith(to) && inode !== '0') return Number(uid);
  }
  return undefined;
}

/**
 * The address is one number, in the machine's byte order.
 * @param {string} address
 * @param {number} port
 */
function asListed(address, port) {
  const [number = 0] = new Uint32Array(Uint8Array.from(address.split('.'), Number).buffer);
  return `${number.toString(16).padStart(8, '0')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}

/**
 * One read at a time, shared by all who asked before it began, so a flood of connections costs no more than one.
 * @param {() => Promise<string[]>} read
 */
function batched(read) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** @type {Promise<string[]> | undefined} */
  let next;
  return () => {
    next ??= last.then(() => {
      next = undefined;
      return read().catch(() => []);
    });
    last = next;
    return next;
  };
}
