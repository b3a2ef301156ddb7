// One small job that uses an envelope, a transform, computed fields, a filter and redaction.
import assert from 'node:assert/strict';
import { pick } from './run.js';

export const ENRICH = `// Shops were renamed in March.
export default function (event) {
  if (event.type === 'ping') return null;
  if (event.shop === 'closed') throw new Error('no such shop for ' + event.email);
  return { ...event, store: event.shop.toLowerCase() };
}
`;

export const SHOP = {
  transform: './enrich.js',
  fields: {
    net: "type == 'refund' ? -price * qty : price * qty",
    at: "concat(Date, ' ', Time)",
    receipt: "concat(store, '-', number)",
  },
  events: {
    body: { field: 'message.data', encoding: 'base64' },
    time: 'at',
    id: 'receipt',
    redact: 'email',
  },
  consumers: {
    sales: {
      key: ['store', 'message.region'],
      where: "net != 0 && status != 'test'",
      window: '1h',
      measures: { n: 'count', revenue: 'sum(net)' },
    },
    visits: { window: '1h' },
  },
};

const receipt = (number, changes) => ({
  ...{ number, Date: '2026-03-02', Time: '10:00:00', shop: 'Soho', email: 'ann@example.com' },
  ...{ type: 'sale', status: 'ok', price: 0.1, qty: 3, ...changes },
});

export const RECEIPTS = [
  receipt(1),
  receipt(1, { shop: 'SOHO' }),
  receipt(2, { type: 'refund', qty: 1 }),
  receipt(3, { status: 'test' }),
  receipt(4, { price: 'free' }),
  receipt(5, { shop: 'closed' }),
  { type: 'ping' },
];

export function enveloped(event) {
  const data = Buffer.from(JSON.stringify(event)).toString('base64');
  return { message: { data, region: 'uk' }, status: 'test' };
}

export function assertShop({ show }) {
  assert.deepEqual(pick(show('results', '--consumer', 'sales'), 'key', 'n', 'revenue'), [
    ['["soho","uk"]', 2, 0.2],
  ]);
  assert.deepEqual(
    pick(show('health'), 'consumer', 'counted', 'duplicate', 'filtered', 'rejected'),
    [
      ['sales', 2, 1, 2, 2],
      ['visits', 4, 1, 1, 1],
    ],
  );
  const rejected = show('rejected').sort((a, b) => a.position - b.position);
  assert.deepEqual(pick(rejected, 'consumer', 'reason', 'message'), [
    ['sales', 'invalid_value', 'net: price is not a number.'],
    [null, 'transform_failed', 'The transform threw an error.'],
  ]);
  const { data } = JSON.parse(rejected[0].payload).message;
  const body = JSON.parse(Buffer.from(data, 'base64'));
  assert.deepEqual([body.price, body.email], ['free', undefined]);
}
