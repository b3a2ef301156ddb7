// Results round to 9 places, half away from zero. Small decimals stay doubles, and every step on
// them is exact.
import { BIG_ONE, DECIMAL_ONE, divideRounded, narrow, PLACES, type Decimal } from '../decimal.js';

export function negate(value: Decimal): Decimal {
  return typeof value === 'number' ? 0 - value : -value;
}

export function multiply(a: Decimal, b: Decimal): Decimal {
  if (typeof a === 'number' && typeof b === 'number') {
    const size = smallProduct(Math.abs(a), Math.abs(b));
    if (size <= Number.MAX_SAFE_INTEGER) return a < 0 === b < 0 ? size : 0 - size;
  }
  return narrow(divideRounded(BigInt(a) * BigInt(b), BIG_ONE));
}

/** The fractions' product has 18 digits, too many for a double, so it is taken in two parts. */
function smallProduct(a: number, b: number): number {
  const aWhole = Math.floor(a / DECIMAL_ONE);
  const bWhole = Math.floor(b / DECIMAL_ONE);
  const aFraction = a - aWhole * DECIMAL_ONE;
  const bFraction = b - bWhole * DECIMAL_ONE;
  const bHigh = Math.floor(bFraction / 1e5);
  const high = Math.floor((aFraction * bHigh) / 1e4);
  const low = (aFraction * bHigh - high * 1e4) * 1e5 + aFraction * (bFraction - bHigh * 1e5);
  return aWhole * b + aFraction * bWhole + high + Math.floor(low / DECIMAL_ONE + 0.5);
}

/** Null for a divisor of zero. */
export function divide(a: Decimal, b: Decimal): Decimal | null {
  if (b === 0 || b === 0n) return null;
  if (typeof a === 'number' && typeof b === 'number') {
    const size = smallQuotient(Math.abs(a), Math.abs(b));
    if (size <= Number.MAX_SAFE_INTEGER) return a < 0 === b < 0 ? size : 0 - size;
  }
  const sign = b < 0 ? -1n : 1n;
  return narrow(divideRounded(sign * BigInt(a) * BIG_ONE, sign * BigInt(b)));
}

/** Long division, three digits at a time. Infinity if a double cannot hold a step. */
function smallQuotient(a: number, b: number): number {
  const isWhole = Number.isInteger(b / DECIMAL_ONE);
  if (!isWhole && b * 1000 > Number.MAX_SAFE_INTEGER) return Infinity;
  const divisor = isWhole ? b / DECIMAL_ONE : b;
  let rest = a % divisor;
  let quotient = (a - rest) / divisor;
  for (let places = isWhole ? PLACES : 0; places < PLACES; places += 3) {
    const next = (rest * 1000) % divisor;
    quotient = quotient * 1000 + (rest * 1000 - next) / divisor;
    rest = next;
  }
  return 2 * rest >= divisor ? quotient + 1 : quotient;
}

/** It has the sign of `a`, as in SQL. Null for a divisor of zero. */
export function remainder(a: Decimal, b: Decimal): Decimal | null {
  if (b === 0 || b === 0n) return null;
  return typeof a === 'number' && typeof b === 'number'
    ? (a % b) + 0
    : narrow(BigInt(a) % BigInt(b));
}

/** `places` below zero rounds to tens, hundreds and so on. */
export function round(value: Decimal, places: number): Decimal {
  const digits = Math.min(PLACES - places, 40);
  if (digits <= 0) return value;
  if (typeof value === 'number' && digits <= PLACES) {
    const unit = 10 ** digits;
    const rest = Math.abs(value) % unit;
    const size = Math.abs(value) - rest + (2 * rest >= unit ? unit : 0);
    if (size <= Number.MAX_SAFE_INTEGER) return value < 0 ? 0 - size : size;
  }
  const unit = 10n ** BigInt(digits);
  return narrow(divideRounded(BigInt(value), unit) * unit);
}
