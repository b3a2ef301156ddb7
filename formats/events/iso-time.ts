import { dayStartMs, withinRange } from '../../model/time/time-text.js';

const PLUS = 0x2b;
const DASH = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const COLON = 0x3a;
const UPPER_T = 0x54;
const UPPER_Z = 0x5a;

/** Makes any sum that it is part of negative, with no NaN to slow the arithmetic. */
const NOT_A_NUMBER = -1_000_000;

const digitAt = (units: Uint16Array, at: number) => {
  const digit = units[at]! ^ ZERO;
  return digit < 10 ? digit : NOT_A_NUMBER;
};

const pairAt = (units: Uint16Array, at: number) => digitAt(units, at) * 10 + digitAt(units, at + 1);

/**
 * Reads the spelling that programs write: `2026-03-01T09:58:00`, any fraction, then `Z` or
 * `+01:00`. It keeps the last minute that it read, which most times share.
 */
export class IsoTimeReader {
  /** The minute's 16 units, four to a number, so that four comparisons recognise it. */
  private readonly minuteText = new Float64Array(4);
  private minuteMs = NaN;

  /** `view` is of `units`. NaN for any other spelling, which `timeParser` may yet read. */
  read(units: Uint16Array, view: DataView, at: number, end: number): number {
    if (end - at < 20 || units[at + 16] !== COLON) return NaN;
    const { minuteText } = this;
    const isSameMinute =
      view.getFloat64(2 * at + 24, true) === minuteText[3] &&
      view.getFloat64(2 * at + 16, true) === minuteText[2] &&
      view.getFloat64(2 * at + 8, true) === minuteText[1] &&
      view.getFloat64(2 * at, true) === minuteText[0];
    if (!isSameMinute) {
      for (let part = 0; part < 4; part++)
        minuteText[part] = view.getFloat64(2 * at + 8 * part, true);
      this.minuteMs = minuteAt(units, at);
    }
    const seconds = pairAt(units, at + 17);
    if (seconds < 0 || seconds > 59) return NaN;
    let millis = 0;
    at += 19;
    if (units[at] === POINT && digitAt(units, at + 1) >= 0) {
      let digits = 0;
      for (let digit; (digit = digitAt(units, ++at)) >= 0;) {
        if (digits++ < 3) millis = millis * 10 + digit;
      }
      for (; digits < 3; digits++) millis *= 10;
    }
    const wallMs = this.minuteMs + (seconds * 1000 + millis);
    if (units[at] === UPPER_Z) return at + 1 === end ? wallMs : NaN;
    return at + 6 === end ? withinRange(wallMs - offsetMsAt(units, at)) : NaN;
  }
}

function minuteAt(units: Uint16Array, at: number): number {
  const year = pairAt(units, at) * 100 + pairAt(units, at + 2);
  const month = pairAt(units, at + 5);
  const day = pairAt(units, at + 8);
  const isPunctuated =
    units[at + 4] === DASH && units[at + 7] === DASH && units[at + 10] === UPPER_T;
  if (!isPunctuated || (year | month | day) < 0) return NaN;
  return withinRange(dayStartMs(year, month, day) + clockMsAt(units, at + 11));
}

function offsetMsAt(units: Uint16Array, at: number): number {
  return (units[at] === PLUS ? 1 : units[at] === DASH ? -1 : NaN) * clockMsAt(units, at + 1);
}

/** Hours and minutes: `09:58`. */
function clockMsAt(units: Uint16Array, at: number): number {
  const hours = pairAt(units, at);
  const minutes = pairAt(units, at + 3);
  const isValid = units[at + 2] === COLON && (hours | minutes) >= 0 && hours < 24 && minutes < 60;
  return isValid ? (hours * 60 + minutes) * 60_000 : NaN;
}
