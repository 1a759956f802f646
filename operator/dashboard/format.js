const MINUTE_MS = 60_000;

/** @param {number} number */
export function compact(number) {
  return number.toLocaleString('en', { notation: 'compact', maximumSignificantDigits: 3 });
}

/** @param {number} dollars */
export function money(dollars) {
  return dollars > 0 && dollars < 0.005
    ? '<$0.01'
    : dollars.toLocaleString('en', { style: 'currency', currency: 'USD' });
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {string} since */
export function age(since) {
  const minutes = Math.floor((Date.now() - Date.parse(since)) / MINUTE_MS);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

/** @param {string | number} at shown with its date, unless that is today */
export function dateTime(at) {
  const date = new Date(at);
  const time = date.toLocaleTimeString('en', { hourCycle: 'h23', hour: '2-digit', minute: '2-digit' });
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? time : `${date.toLocaleDateString('en', { month: 'short', day: 'numeric' })}, ${time}`;
}

/** @param {string} day as 2026-01-31 */
export function dayName(day) {
  return new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
}

/** @param {number | null} seconds */
export function duration(seconds) {
  if (seconds === null) return '–';
  const units = /** @type {const} */ ([
    ['d', 86_400],
    ['h', 3600],
    ['m', 60],
  ]);
  const [unit, size] = units.find(([, each]) => seconds >= each) ?? ['s', 1];
  return `${Number((seconds / size).toFixed(1))}${unit}`;
}

/** @param {string} text in which a control character or a direction mark could make code read as other code */
export function spelledOut(text) {
  const code = (/** @type {string} */ hidden) => hidden.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cf}\u2028\u2029]/gu, (hidden) => `‹U+${code(hidden)}›`);
}
