/** When a run's watermark passed a time, as closely as its ledger shows. */
export interface Crossing {
  /** The last clock at which the watermark was seen short of the time. */
  lastBeforeMs: number;
  /** The first clock at which it was seen there or beyond; infinite if it never was. */
  firstAfterMs: number;
}

/** Follows a run's watermark past the times that matter, without keeping its every step. */
export class WatermarkCrossings {
  /** Latest first. */
  private readonly ahead: number[];
  private readonly crossed = new Map<number, Crossing>();
  private clockMs = -Infinity;

  constructor(times: Iterable<number>) {
    this.ahead = [...new Set(times)].sort((a, b) => b - a);
  }

  see(clockMs: number, watermarkMs: number): void {
    const { ahead } = this;
    while (ahead.length > 0 && ahead[ahead.length - 1]! <= watermarkMs) {
      this.crossed.set(ahead.pop()!, { lastBeforeMs: this.clockMs, firstAfterMs: clockMs });
    }
    this.clockMs = clockMs;
  }

  crossingOf(timeMs: number): Crossing {
    return this.crossed.get(timeMs) ?? { lastBeforeMs: this.clockMs, firstAfterMs: Infinity };
  }
}
