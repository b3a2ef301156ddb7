import type { EventFields } from '../../contract/contract.js';
import { isBlank, quoted } from '../../model/text.js';
import { DAY_MS, formatDuration } from '../../model/time/duration.js';
import { printedTime } from '../../model/time/printed-time.js';
import {
  arrivalParser,
  isAmbiguousDate,
  isEpochUnit,
  isPattern,
  parseEpoch,
  timeParser,
  unitByMagnitude,
} from '../../model/time/time-text.js';
import type { TimeParser } from '../../model/time/time-text.js';
import type { FieldValue, Rejection } from '../input.js';
import { orNull } from './event.js';

type Times = Record<'timeMs' | 'arrivalMs', number | null>;

const YEAR_MS = 365 * DAY_MS;

/** Reads an event's two times, and guards the clock and the watermark against bad ones. */
export class EventTimes {
  /** Saved with checkpoints: a wrong unit or arrival is judged against the events before it. */
  readonly memory: Record<'lastTimeMs' | 'clockMs', number | null> = {
    lastTimeMs: null,
    clockMs: null,
  };
  private readonly parse: TimeParser;
  private readonly parseArrival: TimeParser;
  private readonly hasUnit: boolean;
  private wallClockMs = 0;
  private arrivalsInBatch: () => Float64Array = () => new Float64Array(0);
  private isBatchAhead: boolean | undefined;

  constructor(private readonly events: EventFields) {
    this.parse = timeParser(events.timeFormat, events.timeZone);
    this.parseArrival = arrivalParser(events.timeFormat, events.timeZone);
    this.hasUnit = isEpochUnit(events.timeFormat);
  }

  /** Call before each batch. Its arrivals are read only if the very first is in the future. */
  begin(arrivals: () => Float64Array): void {
    this.wallClockMs = Date.now();
    this.arrivalsInBatch = arrivals;
    this.isBatchAhead = undefined;
  }

  /** Takes the times of a scan as they are, unless something about them needs `read`. */
  accept(timeMs: number, arrivalMs: number): boolean {
    const hasArrival = this.events.arrival !== undefined;
    const nowMs = hasArrival || !Number.isNaN(arrivalMs) ? arrivalMs : this.wallClockMs;
    if (!(timeMs - nowMs <= this.events.maxFutureSkewMs)) return false;
    if (hasArrival && arrivalMs > this.wallClockMs) return false;
    if (this.hasUnit) {
      if (!this.isNearOthers(timeMs, orNull(arrivalMs))) return false;
      this.memory.lastTimeMs = timeMs;
    }
    if (hasArrival) this.moveClock(arrivalMs);
    return true;
  }

  /** Sets the event's times, or returns why it has none. */
  read(event: Times, time: FieldValue, arrival: FieldValue): Rejection | null {
    const { events } = this;
    if (events.arrival !== undefined && (event.arrivalMs === null || !isBlank(arrival))) {
      const arrivalMs = this.parseArrival(arrival ?? '');
      if (Number.isNaN(arrivalMs)) {
        return { reason: 'invalid_arrival', message: this.notATime(events.arrival, arrival) };
      }
      if (this.wouldWreckClock(arrivalMs)) {
        const message = `${events.arrival} ${quoted(arrival!)} is ahead of the present. Check the clock that stamps it and timeZone, or raise maxFutureSkew.`;
        return { reason: 'future_arrival', message };
      }
      event.arrivalMs = arrivalMs;
    }
    const timeMs = this.parse(time ?? '');
    if (Number.isNaN(timeMs)) {
      const reason = isBlank(time) ? 'missing_time' : 'invalid_time';
      return { reason, message: this.notATime(events.time, time) };
    }
    const rejection = this.guard(timeMs, time!, event.arrivalMs);
    if (rejection) return rejection;
    event.timeMs = timeMs;
    if (this.hasUnit) this.memory.lastTimeMs = timeMs;
    if (events.arrival !== undefined) this.moveClock(event.arrivalMs!);
    return null;
  }

  private moveClock(arrivalMs: number): void {
    if (arrivalMs > (this.memory.clockMs ?? -Infinity)) this.memory.clockMs = arrivalMs;
  }

  /** The clock never goes back, so only a stream that is itself ahead may move it into the future. */
  private wouldWreckClock(arrivalMs: number): boolean {
    const [{ wallClockMs }, { clockMs }] = [this, this.memory];
    const skewMs = this.events.maxFutureSkewMs;
    const isAhead = (timeMs: number) => timeMs > wallClockMs + skewMs;
    if (!isAhead(arrivalMs)) return false;
    // A simulated stream passes the present in small steps.
    if (clockMs !== null) {
      return !isAhead(clockMs) && !(clockMs > wallClockMs && arrivalMs <= clockMs + skewMs);
    }
    if (this.isBatchAhead === undefined) {
      const arrivals = this.arrivalsInBatch();
      this.isBatchAhead = 2 * arrivals.filter(isAhead).length > arrivals.length;
    }
    return !this.isBatchAhead;
  }

  private guard(timeMs: number, text: string, arrivalMs: number | null): Rejection | null {
    const { time: field, maxFutureSkewMs } = this.events;
    const aheadMs = timeMs - (arrivalMs ?? this.wallClockMs);
    if (aheadMs > maxFutureSkewMs) {
      const hint =
        this.unitHint(text) || " Check the sender's clock and timeZone, or raise maxFutureSkew.";
      const ahead =
        arrivalMs === null ? 'the present' : `its arrival by ${formatDuration(aheadMs)}`;
      return {
        reason: 'future_time',
        message: `${field} ${quoted(text)} is ahead of ${ahead}.${hint}`,
      };
    }
    if (!this.hasUnit || this.isNearOthers(timeMs, arrivalMs)) return null;
    if (!this.isNearOthers(parseEpoch(text), arrivalMs)) return null;
    const message = `${field} ${quoted(text)} is decades before the other events.`;
    return { reason: 'invalid_time', message: message + this.unitHint(text) };
  }

  private isNearOthers(timeMs: number, arrivalMs: number | null): boolean {
    const knownMs = arrivalMs ?? this.memory.lastTimeMs;
    return Math.abs(timeMs - (knownMs ?? Date.now())) < (knownMs === null ? 20 : 1) * YEAR_MS;
  }

  private notATime(field: string, text: FieldValue): string {
    if (isBlank(text)) return `${field} is missing or empty.`;
    const { timeFormat } = this.events;
    return `${field} ${quoted(text)} is not a time in timeFormat ${timeFormat}.${this.formatHint(text)}`;
  }

  private formatHint(text: string): string {
    const { timeFormat, timeZone } = this.events;
    if (Number.isFinite(Number(text))) return this.unitHint(text);
    const printed = printedTime(text.trim());
    if (timeFormat !== 'auto') {
      if (printed) return ' timeFormat: auto reads this form.';
      if (isPattern(timeFormat)) return '';
    }
    if (printed?.zone) return ` There is no time zone ${quoted(printed.zone)}.`;
    if (printed?.abbreviation) {
      const unlike = timeZone === 'UTC' ? '' : `, and ${timeZone} does not use it on that date`;
      return ` ${printed.abbreviation} could mean several zones${unlike}. Set events.timeZone to the one that it means, such as America/Chicago or Asia/Kolkata.`;
    }
    if (isAmbiguousDate(text)) {
      return ' Set events.timeFormat to its pattern, such as dd/MM/yyyy HH:mm.';
    }
    if (/^\d\d?:\d\d[\d:.,]*(?: ?[AP]M)?$/i.test(text)) {
      return ` It has no date. If another field has, join them: fields: {at: "concat(Date, ' ', Time)"}.`;
    }
    return /\d/.test(text) ? ' If it is one, set events.timeFormat to its pattern.' : '';
  }

  private unitHint(text: string): string {
    const unit = Number.isFinite(Number(text)) ? unitByMagnitude(Number(text)) : undefined;
    const { timeFormat } = this.events;
    if (unit === undefined || unit === timeFormat || timeFormat === 'auto') return '';
    return ` It looks like epoch ${unit}: use timeFormat: ${unit}, or auto.`;
  }
}
