// A long weekend of receipts for the retail example, and what its three consumers should make of them.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './cli.js';
import { seeded } from './kill.js';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const iso = (timeMs) => new Date(timeMs).toISOString();
/** 04:00 in London, where the clocks go forward on the 29th. */
const DAYS = ['27T04', '28T04', '29T03', '30T03', '31T03'].map((at) =>
  Date.parse(`2026-03-${at}:00Z`),
);
const WEEKS = ['23T04', '30T03'].map((at) => Date.parse(`2026-03-${at}:00Z`));
const SHOPS = [
  { store: 'london', currency: 'GBP' },
  { store: 'dublin', currency: 'EUR' },
];

/** In order of arrival. Some are sent again, amended, moved, voided or a day late. */
export function retailReceipts(count, days = 4) {
  const random = seeded(15);
  const below = (limit) => Math.floor(random() * limit);
  const lines = () =>
    Array.from({ length: 1 + below(3) }, () => ({
      price: (1 + below(999)) / 100,
      qty: 1 + below(3),
    }));
  const all = [];
  for (let at = 0; at < count; at++) {
    const soldMs = DAYS[0] + Math.floor((at / count) * (days * DAY - HOUR));
    const type = ['refund', 'training'][below(12)] ?? 'sale';
    let receipt = {
      receipt: `r${at}`,
      ...SHOPS[below(2)],
      type,
      status: 'paid',
      soldMs,
      updatedMs: soldMs,
    };
    Object.assign(receipt, { card: `c${below(40)}`, tip: below(3) || null, lines: lines() });
    for (let revision = 0; revision === 0 || below(4) === 0; revision++) {
      const change = [
        { status: 'void' },
        { type: 'training' },
        SHOPS[below(2)],
        { soldMs: soldMs + 20 * HOUR * below(2) },
      ][below(7)] ?? { lines: lines() };
      if (revision > 0) receipt = { ...receipt, ...change };
      receipt = { ...receipt, updatedMs: Math.max(receipt.updatedMs, receipt.soldMs) + MINUTE };
      for (let copy = 0; copy === 0 || below(20) === 0; copy++)
        all.push({
          ...receipt,
          receivedMs: receipt.updatedMs + (below(25) === 0 ? DAY : below(4 * MINUTE)),
        });
    }
  }
  return all
    .sort((a, b) => a.receivedMs - b.receivedMs)
    .map(({ soldMs, updatedMs, receivedMs, ...more }) => ({
      ...more,
      sold_at: iso(soldMs),
      updated_at: iso(updatedMs),
      received_at: iso(receivedMs),
    }));
}

/** Puts the example in a workspace, with these receipts. Returns the arguments that run it. */
export function withRetail({ dir, write }, receipts) {
  cpSync(join(ROOT, 'examples/retail'), dir, { recursive: true });
  return ['run', 'contract.yaml', '--input', write('receipts.jsonl', receipts)];
}

const sum = (values) => values.reduce((a, b) => a + b, 0);
const basketOf = ({ lines }) => sum(lines.map(({ price, qty }) => Math.round(price * 100) * qty));
const signOf = ({ type }) => (type === 'refund' ? -1 : 1);
const euroCentsOf = (one) =>
  signOf(one) * Math.floor((basketOf(one) * (one.currency === 'GBP' ? 117 : 100) + 50) / 100);
const startIn = (starts, { sold_at }) =>
  iso(starts.findLast((start) => start <= Date.parse(sold_at)));

function cells(receipts, placeOf, figuresOf) {
  const groups = new Map();
  for (const one of receipts) {
    const place = placeOf(one).join(' ');
    groups.set(place, [...(groups.get(place) ?? []), one]);
  }
  return Object.fromEntries([...groups].map(([place, own]) => [place, figuresOf(own)]));
}

/** Checks the rows of `show results`, once everything has been repaired. */
export function assertRetail(rows, receipts) {
  const inTurn = receipts.toSorted((a, b) => Date.parse(a.updated_at) - Date.parse(b.updated_at));
  const newest = [...new Map(inTurn.map((one) => [one.receipt, one])).values()];
  const real = newest.filter(({ status, type }) => status !== 'void' && type !== 'training');
  const shown = (consumer, ...names) =>
    Object.fromEntries(
      rows
        .filter((row) => row.consumer === consumer && row.events_counted > 0)
        .map((row) => [`${row.key} ${row.window_start}`, names.map((name) => Number(row[name]))]),
    );
  const takings = (own) => {
    const baskets = own.map(basketOf).sort((a, b) => a - b);
    const median = baskets[Math.ceil(own.length / 2) - 1];
    return [
      own.length,
      sum(own.map((one) => signOf(one) * basketOf(one))) / 100,
      own.filter(({ tip }) => tip !== null).length,
      new Set(own.map(({ card }) => card)).size,
      (median < 1000 ? median : Math.round(median / 10) * 10) / 100,
    ];
  };
  assert.deepEqual(
    shown('takings', 'receipts', 'revenue', 'tipped', 'guests', 'usual'),
    cells(real, (one) => [JSON.stringify([one.store, one.currency]), startIn(DAYS, one)], takings),
  );
  assert.deepEqual(
    shown('books', 'revenue_eur'),
    cells(
      real,
      (one) => ['', startIn(WEEKS, one)],
      (own) => [sum(own.map(euroCentsOf)) / 100],
    ),
  );
  const place = (one) => `${one.sold_at} ${one.receipt}`;
  assert.deepEqual(
    shown('pace', 'sales', 'latest'),
    cells(
      real.filter(({ type }) => type === 'sale'),
      (one) => [one.store, `${one.sold_at.slice(0, 13)}:00:00.000Z`],
      (own) => [own.length, basketOf(own.reduce((a, b) => (place(a) > place(b) ? a : b))) / 100],
    ),
  );
  assert.deepEqual(
    rows.filter(({ unrepaired }) => unrepaired > 0),
    [],
  );
}
