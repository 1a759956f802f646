export { discovery } from './discovery.ts';
export { graph } from './graph.ts';
export { issue } from './issue/issue.ts';
export { notification } from './notification.ts';
export { polling } from './polling.ts';
export { scheduler } from './scheduler/scheduler.ts';
export { session } from './session.ts';
