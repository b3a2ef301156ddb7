// Each value is counted under its three leading digits, rounded. That is at most 0.5% off, leaves
// numbers such as 37 or 12.5 exact, and gives the same state in any order of arrival.
import type { Decimal } from '../decimal.js';
import { unlessMerged, type MeasureKind } from './kind.js';

/** How many buckets the values between one power of ten and the next can fill. */
export const BUCKETS_PER_DECADE = 900;

/** 9.99e28. The next would not fit a NUMERIC. */
const LAST_BUCKET = 35_999;

/** Counts, by bucket. */
type Histogram = { buckets: Record<number, number> };

/** The power of ten times 1,000, plus the leading digits. Buckets sort as their values do. */
export function bucketOf(value: Decimal): number {
  if (value < 0) return -bucketOf(-value);
  const digits = String(value);
  if (digits.length <= 3) return Number(value);
  const leading = Number(digits.slice(0, 3)) + Number(digits[3]! >= '5');
  return Math.min((digits.length - 3) * 1000 + (leading === 1000 ? 1100 : leading), LAST_BUCKET);
}

function valueOf(bucket: number): Decimal {
  return BigInt(bucket % 1000) * 10n ** BigInt(Math.floor(Math.abs(bucket) / 1000));
}

function add({ buckets }: Histogram, bucket: number, count: number): void {
  buckets[bucket] = (buckets[bucket] ?? 0) + count;
}

export const PERCENTILE = {
  input: 'number',
  columns: { '': 'NUMERIC' },
  isAdditive: false,
  merges: false,
  aggregation: {
    create: () => ({ buckets: {} }),
    add: (into, value) => add(into, bucketOf(value), 1),
    merge(into, from) {
      for (const bucket in from.buckets) add(into, Number(bucket), from.buckets[bucket]!);
    },
  },
  write({ buckets }, _, { perMille }) {
    const sorted = Int32Array.from(Object.keys(buckets), Number).sort();
    const count = sorted.reduce((sum, bucket) => sum + buckets[bucket]!, 0);
    let ranksLeft = Math.ceil((perMille! * count) / 1000);
    const found = sorted.find((bucket) => (ranksLeft -= buckets[bucket]!) <= 0);
    return [found === undefined ? null : valueOf(found)];
  },
  sql: (_, rows) => [unlessMerged(rows)],
} satisfies MeasureKind<Histogram>;
