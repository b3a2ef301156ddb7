/**
 * An exact decimal, as a count of billionths: BigQuery NUMERIC's 9 places. It is a `number` while
 * that is exact, because BigInt arithmetic allocates.
 */
export type Decimal = number | bigint;

export const PLACES = 9;
export const DECIMAL_ONE = 1e9;
export const BIG_ONE = 1_000_000_000n;
/** NUMERIC has 29 digits before the point. */
export const NUMERIC_LIMIT = 10n ** 38n;
const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,3}))?$/;

/** Reads `12.5`, `-3` or `1e3`, rounding half away from zero at 9 places. */
export function parseDecimal(text: string): Decimal | undefined {
  return parseShort(text) ?? parseAny(text);
}

export function fitsNumeric(value: Decimal): boolean {
  return typeof value === 'number' || (value < NUMERIC_LIMIT && value > -NUMERIC_LIMIT);
}

/** Unsigned digits with at most one point, small enough to need no BigInt. */
function parseShort(text: string): number | undefined {
  let digits = 0;
  let scale = DECIMAL_ONE;
  let point = -1;
  for (let index = 0; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 48;
    if (digit >= 0 && digit <= 9) {
      digits = digits * 10 + digit;
      if (point >= 0) scale /= 10;
    } else if (digit === -2 && point < 0 && index > 0) point = index;
    else return undefined;
  }
  const value = digits * scale;
  return text !== '' && scale >= 1 && value <= Number.MAX_SAFE_INTEGER ? value : undefined;
}

function parseAny(text: string): Decimal | undefined {
  const parts = text.length > 400 ? null : NUMBER.exec(text);
  if (!parts) return undefined;
  const [, sign, whole = '', fraction = '', exponent = '0'] = parts;
  const shift = PLACES + Number(exponent) - fraction.length;
  const digits = BigInt(sign + whole + fraction);
  return narrow(
    shift >= 0 ? digits * 10n ** BigInt(shift) : divideRounded(digits, 10n ** BigInt(-shift)),
  );
}

export function narrow(value: bigint): Decimal {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export function divideRounded(value: bigint, divisor: bigint): bigint {
  return (2n * value + (value < 0n ? -divisor : divisor)) / (2n * divisor);
}

export function addDecimals(a: Decimal, b: Decimal): Decimal {
  if (typeof a === 'number' && typeof b === 'number') {
    const sum = a + b;
    if (Math.abs(sum) <= Number.MAX_SAFE_INTEGER) return sum;
  }
  return BigInt(a) + BigInt(b);
}

export function divideDecimal(value: Decimal, count: number): Decimal {
  return narrow(divideRounded(BigInt(value), BigInt(count)));
}

/** The shortest plain spelling: no exponent and no trailing zeros. */
export function formatDecimal(value: Decimal): string {
  if (value < 0) return `-${formatDecimal(-value)}`;
  // A quotient below 2^53 / DECIMAL_ONE is never rounded up to a whole number, and `%` on doubles is slow.
  const whole = typeof value === 'number' ? Math.floor(value / DECIMAL_ONE) : value / BIG_ONE;
  const fraction =
    typeof value === 'number' ? value - Number(whole) * DECIMAL_ONE : Number(value % BIG_ONE);
  if (fraction === 0) return String(whole);
  return `${whole}.${String(fraction).padStart(PLACES, '0').replace(/0+$/, '')}`;
}
