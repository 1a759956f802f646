import { seccompFilter } from '../../adapters/sandbox/seccomp.ts';
import { sh, useHost } from './host.ts';

const host = useHost();
const NUMBERS = {
  x64: { keyctl: 250, ptrace: 101, process_vm_writev: 311, personality: 135, fallocate: 285 },
  arm64: { keyctl: 219, ptrace: 117, process_vm_writev: 271, personality: 92, fallocate: 47 },
}[process.arch];
const call = (number, ...args) => `perl -e 'print syscall(${[number, ...args]}) == -1 ? $! : "allowed"'`;
const REFUSED = 'Operation not permitted';
const PTRACE_SEIZE = 0x4206;

test.each([
  ['the keyring', call(NUMBERS.keyctl, 0, -3, 0), REFUSED],
  ['io_uring', call(425, 0, 0), REFUSED],
  ['a call newer than the filter', call(467, 0, 0), 'Function not implemented'],
  ['a user namespace', 'unshare --user true', `unshare: unshare failed: ${REFUSED}`],
  ['tracing the first process', call(NUMBERS.ptrace, PTRACE_SEIZE, 1, 0, 0), REFUSED],
  ['the same by a longer number', call(NUMBERS.ptrace, PTRACE_SEIZE, 2 ** 32 + 1, 0, 0), REFUSED],
  ['writing to its memory', call(NUMBERS.process_vm_writev, 1, 0, 0, 0, 0, 0), REFUSED],
  ['opening its memory', `perl -e 'print open(F, "+<", $_) ? "allowed " : "no " for </proc/1{,/task/*}/mem>'`, 'no no'],
  ['tracing any other', `sleep 20 & ${call(NUMBERS.ptrace, PTRACE_SEIZE, "'$!'", 0, 0)}`, 'allowed'],
  ["a debugger's fixed addresses", call(NUMBERS.personality, 0x40000), 'allowed'],
  ['making all memory executable', call(NUMBERS.personality, 0x400000), REFUSED],
  ['reserving 4 GiB at once', call(NUMBERS.fallocate, -1, 0, 0, 2 ** 32), 'Operation not supported'],
  ['reserving a little', 'fallocate -l 1M file && echo allowed', 'allowed'],
])('%s', async (_, script, answer) => {
  expect(await sh(await host.open(), script)).toBe(answer);
});

test('user namespaces and their mounts work when the operator asks, and the first process stays out of reach', async () => {
  const box = await host.open({ userNamespaces: true });
  expect(await sh(box, 'unshare --user --mount --propagation unchanged --pid --fork sh -c "echo \\$\\$"')).toBe('1');
  expect(await sh(box, call(NUMBERS.ptrace, PTRACE_SEIZE, 1, 0, 0))).toBe(REFUSED);
});

/** Runs the filter as the kernel would, for what this machine cannot be asked. */
function verdictOf(filter, arch, number, first = 0) {
  const data = { 0: number, 4: arch, 16: first };
  let loaded = 0;
  for (let at = 0; ; at += 8) {
    const [code, value] = [filter.readUInt16LE(at), filter.readUInt32LE(at + 4)];
    if (code === 0x06) return value;
    if (code === 0x20) loaded = data[value] ?? 0;
    else at += 8 * filter[at + ({ 21: loaded === value, 37: loaded > value, 69: loaded & value }[code] ? 2 : 3)];
  }
}

test.each([
  ['x64', 0xc000003e, 0x40000003, { read: 0, clone: 56, socket: 41, bpf: 321 }],
  ['arm64', 0xc00000b7, 0x40000028, { read: 63, clone: 220, socket: 198, bpf: 280 }],
])('the filter for %s', (arch, id, id32, { read, clone, socket, bpf }) => {
  const [ALLOW, KILL, EPERM, ENOSYS, EAFNOSUPPORT] = [0x7fff0000, 0x80000000, 0x50001, 0x50026, 0x50061];
  const verdict = (...given) => verdictOf(seccompFilter(arch, false), ...given);
  expect([verdict(id, read), verdict(id, bpf)]).toEqual([ALLOW, EPERM]);
  expect([verdict(id32, read), verdict(id, 0x40000000 + read)]).toEqual([KILL, ENOSYS]);
  expect([verdict(id, clone, 0x11), verdict(id, clone, 0x10000011), verdict(id, 435)]).toEqual([ALLOW, EPERM, ENOSYS]);
  const [INET, VSOCK] = [2, 40];
  expect([verdict(id, socket, INET), verdict(id, socket, VSOCK)]).toEqual([ALLOW, EAFNOSUPPORT]);
});

test('another processor is refused by name', () => {
  expect(() => seccompFilter('riscv64', false)).toThrow('not on riscv64');
});
