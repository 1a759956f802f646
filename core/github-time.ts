/** Whether one of GitHub's times, which are whole seconds, is no earlier than this moment. */
export function isAtOrAfter(time: string, moment: number): boolean {
  return Date.parse(time) >= Math.floor(moment / 1000) * 1000;
}
