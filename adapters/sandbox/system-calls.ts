/** A system call's number on x86-64, and on arm64 if it exists there. */
export type Numbers = readonly [x64: number, arm64?: number];

/** Later calls answer ENOSYS, as on an older kernel, so that none is allowed unseen. This is removexattrat. */
export const LAST_KNOWN_CALL = 466;

/** What Docker's default profile refuses too: the host's administration, and interfaces with a record of exploits. */
export const REFUSED = {
  _sysctl: [156],
  acct: [163, 89],
  add_key: [248, 217],
  bpf: [321, 280],
  clock_settime: [227, 112],
  delete_module: [176, 106],
  fanotify_init: [300, 262],
  finit_module: [313, 273],
  init_module: [175, 105],
  io_uring_enter: [426, 426],
  io_uring_register: [427, 427],
  io_uring_setup: [425, 425],
  ioperm: [173],
  iopl: [172],
  kcmp: [312, 272],
  kexec_file_load: [320, 294],
  kexec_load: [246, 104],
  keyctl: [250, 219],
  lookup_dcookie: [212, 18],
  lsm_get_self_attr: [459, 459],
  lsm_list_modules: [461, 461],
  lsm_set_self_attr: [460, 460],
  migrate_pages: [256, 238],
  move_pages: [279, 239],
  open_by_handle_at: [304, 265],
  perf_event_open: [298, 241],
  pidfd_getfd: [438, 438],
  process_madvise: [440, 440],
  quotactl: [179, 60],
  quotactl_fd: [443, 443],
  reboot: [169, 142],
  request_key: [249, 218],
  settimeofday: [164, 170],
  swapoff: [168, 225],
  swapon: [167, 224],
  sysfs: [139],
  syslog: [103, 116],
  uselib: [134],
  userfaultfd: [323, 282],
  ustat: [136],
  vhangup: [153, 58],
} satisfies Record<string, Numbers>;

/** Of use only in a user namespace of the caller's own. */
export const FOR_NAMESPACES = {
  chroot: [161, 51],
  fsconfig: [431, 431],
  fsmount: [432, 432],
  fsopen: [430, 430],
  fspick: [433, 433],
  mount: [165, 40],
  mount_setattr: [442, 442],
  move_mount: [429, 429],
  open_tree: [428, 428],
  pivot_root: [155, 41],
  setdomainname: [171, 162],
  sethostname: [170, 161],
  setns: [308, 268],
  umount2: [166, 39],
} satisfies Record<string, Numbers>;

/** Each has a rule of its own. */
export const CALLS = {
  clone: [56, 220],
  clone3: [435, 435],
  fallocate: [285, 47],
  memfd_secret: [447, 447],
  personality: [135, 92],
  process_vm_writev: [311, 271],
  ptrace: [101, 117],
  socket: [41, 198],
  socketpair: [53, 199],
  unshare: [272, 97],
} satisfies Record<string, Numbers>;
