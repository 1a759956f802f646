// Node undoes the launcher's `trap` as it starts, and loading Control takes a while. This runs before that.
process.on('SIGHUP', () => {});
