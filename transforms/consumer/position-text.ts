const LAST_DIGITS = Array.from({ length: 1000 }, (_, digits) => String(digits).padStart(3, '0'));

/** `String(position)`, faster for numbers that do not repeat: V8 caches each that it spells. */
export function positionText(position: number | string): string {
  if (typeof position === 'string' || position < 1000) return String(position);
  const thousands = Math.floor(position / 1000);
  return `${thousands}${LAST_DIGITS[position - thousands * 1000]}`;
}
