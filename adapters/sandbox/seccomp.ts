import { constants } from 'node:os';
import { SetupError } from '../../core/errors.ts';
import { CALLS, FOR_NAMESPACES, LAST_KNOWN_CALL, type Numbers, REFUSED } from './system-calls.ts';

/** One of classic BPF. A jump counts the instructions that it skips. */
type Instruction = [code: number, ifTrue: number, ifFalse: number, value: number];
type Rule = [call: Numbers, verdict: Instruction[]];

const ARCHITECTURES: Partial<Record<string, { id: number; column: 0 | 1 }>> = {
  x64: { id: 0xc000003e, column: 0 },
  arm64: { id: 0xc00000b7, column: 1 },
};

const [EQUALS, EXCEEDS, HAS_ANY_BIT] = [0x15, 0x25, 0x45];
const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const answer = (action: number): Instruction => [0x06, 0, 0, action];
const failWith = (error: keyof typeof constants.errno): Instruction => answer(0x50000 | constants.errno[error]);
const when = (test: number, value: number, ...then: Instruction[]): Instruction[] => [
  [test, 0, then.length, value],
  ...then,
];

const [CALL, ARCHITECTURE] = [load(0), load(4)];
/** Its lower half, which is all that the kernel reads of flags and ids. */
const argument = (index: number): Instruction => load(16 + 8 * index);
const upperHalfOf = (index: number): Instruction => load(20 + 8 * index);
const [ALLOW, KILL, REFUSE] = [answer(0x7fff0000), answer(0x80000000), failWith('EPERM')];

const CLONE_NEWUSER = 0x10000000;
const FALLOC_FL_PUNCH_HOLE = 2;
/** Unix, IPv4, IPv6 and netlink. A vsock, for one, would lead out of the network namespace. */
const SOCKET_FAMILIES = [1, 2, 10, 16];
/** PER_LINUX32, UNAME26, and ADDR_NO_RANDOMIZE, which debuggers and sanitizers set. */
const PERSONALITIES = 0x8 | 0x20000 | 0x40000;
const ASK_PERSONALITY = 0xffffffff;

const KNOWN_FAMILY = [
  argument(0),
  ...SOCKET_FAMILIES.flatMap((family) => when(EQUALS, family, ALLOW)),
  failWith('EAFNOSUPPORT'),
];
const NO_NEW_USER = [argument(0), ...when(HAS_ANY_BIT, CLONE_NEWUSER, REFUSE), ALLOW];
/** The sandbox ends with its first process. A tracer could keep that from dying with the worker, or at all. */
const sparingFirstProcess = (index: number): Instruction[] => [argument(index), ...when(EQUALS, 1, REFUSE), ALLOW];
const refusing = (calls: Record<string, Numbers>): Rule[] => Object.values(calls).map((call) => [call, [REFUSE]]);

const ALWAYS: Rule[] = [
  ...refusing(REFUSED),
  [CALLS.ptrace, sparingFirstProcess(1)],
  [CALLS.process_vm_writev, sparingFirstProcess(0)],
  [CALLS.socket, KNOWN_FAMILY],
  [CALLS.socketpair, KNOWN_FAMILY],
  [
    CALLS.personality,
    [argument(0), ...when(EQUALS, ASK_PERSONALITY, ALLOW), ...when(HAS_ANY_BIT, ~PERSONALITIES, REFUSE), ALLOW],
  ],
  // Its memory shows nowhere in /proc.
  [CALLS.memfd_secret, [failWith('ENOSYS')]],
  // 4 GiB or more could fill the disk in an instant. Callers fall back on writing, which can be watched.
  [
    CALLS.fallocate,
    [
      ...[argument(1), ...when(HAS_ANY_BIT, FALLOC_FL_PUNCH_HOLE, ALLOW)],
      ...[upperHalfOf(3), ...when(EQUALS, 0, ALLOW), failWith('EOPNOTSUPP')],
    ],
  ],
];

/** Not bubblewrap's --disable-userns, which it has only from 0.8. Other namespaces need a user namespace first. */
const WITHOUT_USER_NAMESPACES: Rule[] = [
  ...refusing(FOR_NAMESPACES),
  [CALLS.clone, NO_NEW_USER],
  [CALLS.unshare, NO_NEW_USER],
  // A filter cannot read its flags. The C library then uses clone.
  [CALLS.clone3, [failWith('ENOSYS')]],
];

/** The program for bubblewrap's --seccomp. A call through another ABI, such as 32-bit x86, kills its process. */
export function seccompFilter(arch: string, userNamespaces: boolean): Buffer {
  const architecture = ARCHITECTURES[arch];
  if (!architecture) throw new SetupError(`The sandbox runs on x86-64 and arm64, and not on ${arch}.`);
  const rules = [...ALWAYS, ...(userNamespaces ? [] : WITHOUT_USER_NAMESPACES)];
  const program: Instruction[] = [
    ...[ARCHITECTURE, [EQUALS, 1, 0, architecture.id] satisfies Instruction, KILL],
    // The calls of x32 are among these.
    ...[CALL, ...when(EXCEEDS, LAST_KNOWN_CALL, failWith('ENOSYS'))],
    ...rules.flatMap(([call, verdict]) => {
      const number = call[architecture.column];
      return number === undefined ? [] : when(EQUALS, number, ...verdict);
    }),
    ALLOW,
  ];
  const words = program.flatMap(([code, ifTrue, ifFalse, value]) => [code | (ifTrue << 16) | (ifFalse << 24), value]);
  return Buffer.from(Uint32Array.from(words).buffer);
}
