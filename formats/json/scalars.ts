// Each function takes the index at which a value starts, and gives the index after it, or INVALID.
// The text ends in a NUL, which no value holds, so none of them checks the length.
// They are constants, and their characters are private, because V8 folds only those into its code.

export const INVALID = -1;

const QUOTE = 0x22;
const PLUS = 0x2b;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const BACKSLASH = 0x5c;
const LOWER_E = 0x65;
const LOWER_F = 0x66;
const LOWER_N = 0x6e;
const LOWER_T = 0x74;
const LOWER_CASE = 0x20;

const ESCAPE = /^(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/;

/** From inside a string, the index of the next quote, backslash or control character. */
export const endOfPlainText = (units: Uint16Array, at: number): number => {
  let unit = units[at]!;
  while (unit > QUOTE ? unit !== BACKSLASH : unit >= 0x20 && unit !== QUOTE) unit = units[++at]!;
  return at;
};

/** Steps over a value that is no list or object. Unless `span` is negative, writes it there. */
export const afterScalar = (units: Uint16Array, at: number, spans: Int32Array, span: number) => {
  switch (units[at]) {
    case QUOTE: {
      const close = endOfPlainText(units, at + 1);
      if (units[close] === QUOTE) return note(spans, span, at + 1, close) + 1;
      return note(spans, span, -at, afterEscapes(units, close));
    }
    case LOWER_N:
      return afterWord(units, at, 'null');
    case LOWER_T:
      return note(spans, span, at, afterWord(units, at, 'true'));
    case LOWER_F:
      return note(spans, span, at, afterWord(units, at, 'false'));
    default:
      return afterNumber(units, at, spans, span);
  }
};

const note = (spans: Int32Array, span: number, start: number, end: number): number => {
  if (span >= 0) {
    spans[span] = start;
    spans[span + 1] = end;
  }
  return end;
};

const afterEscapes = (units: Uint16Array, at: number): number => {
  for (; units[at] === BACKSLASH; at = endOfPlainText(units, at + 2)) {
    if (!ESCAPE.test(String.fromCharCode(...units.subarray(at + 1, at + 6)))) return INVALID;
  }
  return units[at] === QUOTE ? at + 1 : INVALID;
};

const afterNumber = (units: Uint16Array, start: number, spans: Int32Array, span: number) => {
  let at = units[start] === MINUS ? start + 1 : start;
  let isCanonical = at === start || units[at] !== ZERO;
  at = units[at] === ZERO ? at + 1 : afterDigits(units, at);
  if (at !== INVALID && units[at] === POINT) {
    at = afterDigits(units, at + 1);
    isCanonical = at !== INVALID && units[at - 1] !== ZERO;
  }
  if (at !== INVALID && (units[at]! | LOWER_CASE) === LOWER_E) {
    at = afterDigits(units, units[at + 1] === PLUS || units[at + 1] === MINUS ? at + 2 : at + 1);
    isCanonical = false;
  }
  return note(spans, span, isCanonical ? start : -start, at);
};

const afterDigits = (units: Uint16Array, start: number): number => {
  let at = start;
  while ((units[at]! ^ ZERO) < 10) at++;
  return at > start ? at : INVALID;
};

const afterWord = (units: Uint16Array, at: number, word: string): number => {
  for (let index = 0; index < word.length; index++) {
    if (units[at + index] !== word.charCodeAt(index)) return INVALID;
  }
  return at + word.length;
};
