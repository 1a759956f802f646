import { createHash, randomUUID } from 'node:crypto';
import { attempt } from 'es-toolkit';
import { z } from 'zod';
import { LFS_OID } from '../git/lfs-objects.ts';
import { found, HttpError } from '../model/errors.ts';
import { findRepository, type GitHub } from '../model/state.ts';
import type { LfsTransfer, Repository } from '../model/types.ts';
import { authenticateGit, authorizeGit, type Caller } from './caller.ts';
import type { Endpoint, Incoming, Reply } from './route.ts';

export const LFS_ROUTES = ['batch', 'locks', 'upload', 'verify', 'download'].map((name) => `git lfs ${name}`);

const API_REQUEST = /^POST \/([^/]+)\/([^/]+?)(?:\.git)?\/info\/lfs\/(objects\/batch|locks\/verify)$/;
const TRANSFER_REQUEST = /^(GET|PUT|POST) \/-\/lfs\/(\d+)\/([0-9a-f]{64})$/;
const ACTIONS = { GET: 'download', PUT: 'upload', POST: 'verify' } as const;
const LIFETIME_SECONDS = 3600;
const MISSING = 'Object does not exist on the server';

const pointer = z.object({ oid: z.string(), size: z.int() });
const batchRequest = z.object({ operation: z.enum(['download', 'upload']), objects: z.array(pointer).min(1) });
type Pointer = z.infer<typeof pointer>;

function jsonIn(bytes: Buffer): unknown {
  return attempt((): unknown => JSON.parse(bytes.toString()))[1];
}

/** An address, and the header that authorizes this one action on this one object. */
function offer(gh: GitHub, transfer: Omit<LfsTransfer, 'expiresAtMs'>): unknown {
  const authorization = `RemoteAuth ${randomUUID()}`;
  gh.lfsTransfers.set(authorization, { ...transfer, expiresAtMs: Date.now() + LIFETIME_SECONDS * 1000 });
  const href = `${gh.web}/-/lfs/${transfer.repo.id}/${transfer.oid}`;
  return { href, header: { Authorization: authorization }, expires_in: LIFETIME_SECONDS };
}

function describeObject(gh: GitHub, { account }: Caller, repo: Repository, writing: boolean, object: Pointer): unknown {
  if (!LFS_OID.test(object.oid) || object.size < 0) {
    return { ...object, error: { code: 422, message: 'The oid or the size is invalid' } };
  }
  const held = repo.lfs.size(object.oid) !== undefined;
  if (writing && held) return object;
  if (!writing && !held) return { ...object, error: { code: 404, message: MISSING } };
  const actions: LfsTransfer['action'][] = writing ? ['upload', 'verify'] : ['download'];
  const offers = actions.map((action) => [action, offer(gh, { ...object, repo, account, action })]);
  return { ...object, authenticated: true, actions: Object.fromEntries(offers) };
}

function apiEndpoint(gh: GitHub, { method, url, headers, bytes }: Incoming): Endpoint | undefined {
  const [, owner, name = '', call] = API_REQUEST.exec(`${method} ${url.pathname}`) ?? [];
  if (!owner) return undefined;
  const body = jsonIn(bytes);
  const batch = batchRequest.safeParse(body).data;
  const locks = call === 'locks/verify';
  const access = { target: findRepository(gh, `${owner}/${name}`), writing: locks || batch?.operation === 'upload' };
  return {
    route: locks ? 'git lfs locks' : 'git lfs batch',
    params: { owner, repo: name },
    body,
    repo: access.target,
    exclusive: false,
    authenticate: () => authenticateGit(gh, headers.authorization, access),
    handle(caller) {
      const repo = authorizeGit(gh, caller, access);
      if (locks) return { json: { ours: [], theirs: [], next_cursor: '' } };
      if (!batch) throw new HttpError(422, 'A batch needs an operation, and objects that each have an oid and a size.');
      if (batch.objects.length > 100) throw new HttpError(413, 'More than 100 objects specified.');
      const objects = batch.objects.map((object) => describeObject(gh, caller, repo, access.writing, object));
      return { json: { transfer: 'basic', objects } };
    },
  };
}

async function transferObject({ action, repo, oid, size }: LfsTransfer, bytes: Buffer): Promise<Reply> {
  if (action === 'download') {
    return { raw: found(repo.lfs.read(oid), MISSING), headers: { 'content-type': 'application/octet-stream' } };
  }
  if (action === 'verify') {
    const claimed = pointer.safeParse(jsonIn(bytes)).data;
    const held = found(repo.lfs.size(oid), MISSING);
    if (claimed?.oid !== oid || claimed.size !== held) throw new HttpError(422, 'The oid or the size does not match.');
    return { json: {} };
  }
  if (bytes.length !== size || createHash('sha256').update(bytes).digest('hex') !== oid) {
    throw new HttpError(400, 'The content does not have the SHA-256 and the size that were announced.');
  }
  await repo.lfs.write(oid, bytes);
  return { raw: '' };
}

function transferEndpoint(gh: GitHub, { method, url, headers, bytes }: Incoming): Endpoint | undefined {
  const [, verb, id, oid = ''] = TRANSFER_REQUEST.exec(`${method} ${url.pathname}`) ?? [];
  const repo = gh.repositories.find((each) => each.id === Number(id));
  if (!repo) return undefined;
  const action = ACTIONS[verb as keyof typeof ACTIONS];
  function offered(): LfsTransfer {
    const transfer = gh.lfsTransfers.get(headers.authorization ?? '');
    const fits = transfer && transfer.repo === repo && transfer.oid === oid && transfer.action === action;
    if (fits && Date.now() < transfer.expiresAtMs) return transfer;
    throw new HttpError(403, 'Send the Authorization header that the batch API gave with this address.');
  }
  return {
    route: `git lfs ${action}`,
    params: { owner: repo.owner.login, repo: repo.name, oid },
    repo,
    // So that nobody reads half of an upload.
    exclusive: true,
    authenticate: () => ({ account: offered().account, quotaKey: offered().account.login }),
    handle: () => transferObject(offered(), bytes),
  };
}

/** Git LFS: the batch API, the transfers that it offers, and the check for locks before a push. */
export function lfsEndpoint(gh: GitHub, incoming: Incoming): Endpoint | undefined {
  return apiEndpoint(gh, incoming) ?? transferEndpoint(gh, incoming);
}
