/** @import { Reply } from '../api.js' */
import { h, svg } from '../dom.js';
import { compact, dayName, money } from '../format.js';

/** @typedef {Reply<'spend'>['days'][number]} Day */

const HEIGHT = 64;
const DAY_WIDTH = 20;
const GAP = 4;

/** @param {Reply<'spend'>} spend */
export function spendCard({ days, tokensPerDay, usdPerDay }) {
  const [first, today] = [days[0], days.at(-1)];
  if (!first || !today) return [];
  const tokens = days.reduce((sum, day) => sum + day.tokens, 0);
  const cost = today.cost === null ? null : days.reduce((sum, day) => sum + (day.cost ?? 0), 0);
  const budget = tokensPerDay ? ` of ${compact(tokensPerDay)}` : '';
  return [
    h('h2', 'Spend'),
    h(
      'p.figure.quiet.small',
      h('strong', compact(today.tokens)),
      `${budget} tokens today${today.cost === null ? '' : `, ${money(today.cost)} of ${money(usdPerDay)}`}`,
    ),
    chart(days),
    h('p.axis.quiet', h('span', dayName(first.day)), h('span', 'Today (UTC)')),
    h('details.small', h('summary', `${days.length} days: ${amount({ tokens, cost })}`), table(days)),
  ];
}

/** @param {Pick<Day, 'tokens' | 'cost'>} spent */
function amount({ tokens, cost }) {
  return `${compact(tokens)} tokens${cost === null ? '' : `, ${money(cost)}`}`;
}

/** @param {Day[]} days */
function chart(days) {
  const most = Math.max(1, ...days.map(({ tokens }) => tokens));
  const bars = days.map((day, index) => {
    const height = Math.max(1, (day.tokens / most) * HEIGHT);
    return svg(
      'rect',
      { x: index * DAY_WIDTH, y: HEIGHT - height, width: DAY_WIDTH - GAP, height, rx: 1.5 },
      svg('title', `${dayName(day.day)}: ${amount(day)}`),
    );
  });
  const frame = { viewBox: `0 0 ${days.length * DAY_WIDTH - GAP} ${HEIGHT}`, preserveAspectRatio: 'none' };
  return svg('svg', { ...frame, class: 'chart', role: 'img', 'aria-label': 'Tokens by day' }, ...bars);
}

/** @param {Day[]} days */
function table(days) {
  const rows = days.map(({ day, tokens, cost }) =>
    h(
      'tr',
      h('th', { scope: 'row' }, dayName(day)),
      h('td', `${tokens.toLocaleString('en')} tokens`),
      cost !== null && h('td', money(cost)),
    ),
  );
  return h('table', h('tbody', ...rows.reverse()));
}
