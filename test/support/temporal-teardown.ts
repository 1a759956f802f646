export default async function stopSharedTemporal() {
  await globalThis.stopSharedTemporal();
}
