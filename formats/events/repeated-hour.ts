import type { EventFields } from '../../contract/contract.js';
import { DAY_MS, MINUTE_MS } from '../../model/time/duration.js';
import { arrivalParser, timeParser, type TimeParser } from '../../model/time/time-text.js';
import { offsetFinder } from '../../model/time/zone.js';

/** An event may seem to arrive this long before it happened, since clocks differ. */
const CLOCK_ERROR_MS = 5 * MINUTE_MS;

interface Reading {
  text: string;
  firstMs: number;
}

/** When the clocks go back, a local time names two instants. Its arrival may show which. */
export class RepeatedHour {
  private readonly offsetAt: (instantMs: number) => number;
  private readonly parseAsLast: TimeParser;
  private readonly parseArrivalAsLast: TimeParser;
  private readonly clockErrorMs: number;
  private day = NaN;
  private isNearChange = false;

  constructor({ timeFormat, timeZone, maxFutureSkewMs }: EventFields) {
    this.offsetAt = offsetFinder(timeZone);
    this.parseAsLast = timeParser(timeFormat, timeZone, 'last');
    this.parseArrivalAsLast = arrivalParser(timeFormat, timeZone, 'last');
    this.clockErrorMs = Math.min(CLOCK_ERROR_MS, maxFutureSkewMs);
  }

  /** A quick test that rules out all but two days of a year. */
  mayHold(timeMs: number): boolean {
    const day = Math.floor(timeMs / DAY_MS);
    if (day !== this.day) {
      this.day = day;
      this.isNearChange = this.offsetAt(day * DAY_MS) > this.offsetAt((day + 2) * DAY_MS);
    }
    return this.isNearChange;
  }

  /** The instant that a time means. Undefined if either is possible. */
  settle(time: Reading, arrival: Reading): number | undefined {
    const { firstMs } = time;
    const lastMs = this.parseAsLast(time.text);
    if (lastMs === firstMs) return firstMs;
    const arrivalMs = arrival.firstMs;
    // An arrival that is a local time in the same hour shows nothing.
    if (arrival.text && this.parseArrivalAsLast(arrival.text) !== arrivalMs) return undefined;
    if (arrivalMs < lastMs - this.clockErrorMs) return firstMs;
    return arrivalMs < lastMs + (lastMs - firstMs) ? lastMs : undefined;
  }
}
