import { once } from 'node:events';
import { startDashboard } from '../../dist/dashboard/index.js';

export const START_MS = Date.UTC(2026, 2, 2, 9);
export const minute = (minutes) => START_MS + minutes * 60_000;

export const SHOP = {
  events: { time: 't', arrival: 'a', id: 'id', partition: 'p' },
  watermark: { idleAfter: '12m' },
  consumers: {
    sales: {
      key: 'k',
      window: '10m',
      earlyEvery: { events: 1 },
      allowedLateness: '10m',
      measures: { revenue: 'sum(x)', n: 'count', basket: 'mean(x)', top: 'max(x)' },
    },
    silent: { key: 'k', absence: '15m', allowedLateness: '10m' },
  },
};

export const ROLLING_SHOP = {
  ...SHOP,
  consumers: {
    sales: {
      ...SHOP.consumers.sales,
      rolling: ['20m'],
      measures: { revenue: 'sum(x)', buyers: 'distinct(id)', closing: 'last(x)' },
    },
    monthly: { window: '1mo' },
  },
};

/** An event that happened at one minute and arrived at another. */
export function sale(id, k, x, happened, arrived = happened, p = 'main') {
  return { id, k, x, p, t: minute(happened), a: minute(arrived) };
}

/** With the run left open: 09:00 is final, 09:10 revisable and 09:20 provisional. */
export const MORNING = [
  sale('r1', 'soho', 0.1, 1, 1, 'spare'),
  sale('r2', 'soho', 0.2, 2),
  sale('r3', 'camden', 9, 3),
  sale('r4', 'soho', 3100, 12),
  sale('r5', 'soho', 7, 22),
  sale('r6', 'soho', 160, 14, 23),
  sale('Straggler', 'camden', 50, 4, 24),
  'not json',
];

/** Serves an open store in this process. `get` gives an endpoint's answer, or throws its error. */
export async function serve(t, store, options = {}) {
  const dashboard = await startDashboard({
    label: 'test.db',
    openStore: async () => store,
    isMetered: false,
    refreshMs: 0,
    port: 0,
    ...options,
  });
  t.after(() => dashboard.close());
  const get = async (endpoint, params = {}) => {
    const query = new URLSearchParams({ consumer: 'sales', ...params });
    const response = await fetch(`${dashboard.url}api/${endpoint}?${query}`);
    const body = await response.json();
    if (!response.ok) throw Object.assign(new Error(body.error), { status: response.status });
    return body;
  };
  return { url: dashboard.url, get };
}

/** The address that a starting `latemark dashboard` prints. */
export async function addressOf(child) {
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  const [text] = await Promise.race([once(child.stdout, 'data'), once(child, 'close')]);
  const [url] = /http:\S+/.exec(String(text)) ?? [];
  if (!url) throw new Error(`The dashboard did not start: ${errors}`);
  return url;
}
