const SIGNIFICANT_BITS = 10;

/**
 * Whole numbers, for their percentiles. They are exact until there are `exactValues` different
 * ones; after that each is rounded up by at most 0.2%, which bounds the memory.
 */
export class Distribution {
  count = 0;
  max = -Infinity;
  isExact = true;
  private counts = new Map<number, { count: number }>();

  constructor(private readonly exactValues = 65_536) {}

  add(value: number): void {
    this.count++;
    if (value > this.max) this.max = value;
    this.put(value, 1);
    if (!this.isExact || this.counts.size <= this.exactValues) return;
    const exact = this.counts;
    this.counts = new Map();
    this.isExact = false;
    for (const [known, { count }] of exact) this.put(known, count);
  }

  /** The smallest value that this percentage of the values do not exceed; null if there are none. */
  percentile(percent: number): number | null {
    let wanted = countOf(percent, this.count);
    for (const value of Float64Array.from(this.counts.keys()).sort()) {
      wanted -= this.counts.get(value)!.count;
      if (wanted <= 0) return Math.min(value, this.max);
    }
    return null;
  }

  private put(value: number, count: number): void {
    const kept = this.isExact ? value : roundedUp(value);
    const entry = this.counts.get(kept);
    if (entry) entry.count += count;
    else this.counts.set(kept, { count });
  }
}

/** The fewest that make up a percentage. In floating point, 99.9% of 1,000 is just over 999. */
export function countOf(percent: number, total: number): number {
  return Math.ceil(Number(((percent * total) / 100).toPrecision(14)));
}

function roundedUp(value: number): number {
  const size = Math.abs(value);
  const bits = size < 2 ** 32 ? 32 - Math.clz32(size) : Math.floor(Math.log2(size)) + 1;
  if (bits <= SIGNIFICANT_BITS) return value;
  const step = bits < 40 ? 1 << (bits - SIGNIFICANT_BITS) : 2 ** (bits - SIGNIFICANT_BITS);
  return Math.ceil(value / step) * step;
}
