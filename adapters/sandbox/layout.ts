// What a sandbox looks like from inside. It is the same on every host, so that a conversation resumes anywhere.
export const WORKSPACE = '/workspace';
export const HOME = '/home/agent';
export const CONTROL_FOLDER = '/run/control';
/** The files in a gateway's folder of certificates: every root certificate to trust, and those that Node does not bring. */
export const ALL_CERTIFICATES = 'all.pem';
export const EXTRA_CERTIFICATES = 'extra.pem';
export const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin'];
/** Below the range that the kernel hands out, and no common tool's default. */
export const GATEWAY_PORT = 17409;
