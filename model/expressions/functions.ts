import { addDecimals, DECIMAL_ONE, type Decimal } from '../decimal.js';
import { negate, remainder, round } from './arithmetic.js';
import { ofBoth } from './comparisons.js';
import { bounded, ofNumber } from './operators.js';
import { asList, asNumber, asText, builtin, sharedType } from './term.js';
import type { Builtin, Get, Term } from './term.js';
import { isEmpty, type Reader, type Value } from './values.js';

export const FUNCTIONS: Record<string, Builtin> = {
  coalesce: {
    takes: [1, Infinity],
    compile: (args) => ({ type: sharedType(args), value: () => firstFilled(args) }),
  },
  has: builtin(
    'truth',
    [1, 1],
    ([term]) =>
      () =>
        !isEmpty(term.value()),
  ),

  concat: builtin('text', [1, Infinity], (args, reader) => {
    const parts = args.map((term) => asText(term, reader));
    return () => {
      const texts = parts.map((part) => part());
      return texts.includes(null) ? null : texts.join('');
    };
  }),
  lower: ofText((text) => text.toLowerCase()),
  upper: ofText((text) => text.toUpperCase()),
  trim: ofText((text) => text.trim()),
  startsWith: search((text, part) => text.startsWith(part)),
  endsWith: search((text, part) => text.endsWith(part)),
  contains: search((text, part) => text.includes(part)),
  split: builtin('list', [2, 2], ([text, separator], reader) =>
    ofBoth(asText(text, reader), asText(separator, reader), (whole, by) =>
      by === '' ? [...whole] : whole.split(by),
    ),
  ),
  substring: builtin('text', [2, 3], ([text, from, to], reader) => {
    const range = ofBoth(
      asWhole(from, 0, reader),
      asWhole(to, Infinity, reader),
      (...ends) => ends,
    );
    return ofBoth(asText(text, reader), range, (whole, ends) => [...whole].slice(...ends).join(''));
  }),

  number: ofNumber((value) => value),
  abs: ofNumber((value) => (value < 0 ? negate(value) : value)),
  floor: ofNumber(floor),
  ceil: ofNumber((value) => negate(floor(negate(value)))),
  round: builtin('number', [1, 2], ([value, places], reader) =>
    ofBoth(asNumber(value, reader), asWhole(places, 0, reader), (...given) =>
      bounded(round(...given)),
    ),
  ),

  size: builtin(
    'number',
    [1, 1],
    ([term], reader) =>
      () =>
        sizeOf(term.value(), reader),
  ),
  sum: fold(addDecimals),
  min: fold((a, b) => (b < a ? b : a)),
  max: fold((a, b) => (b > a ? b : a)),
};

/** The last is given as it is, so that `coalesce(x, '')` can be joined to other text. */
function firstFilled(terms: readonly Term[]): Value {
  let value: Value = null;
  for (const term of terms) if (!isEmpty((value = term.value()))) break;
  return value;
}

function ofText(change: (text: string) => string): Builtin {
  return builtin('text', [1, 1], ([term], reader) => {
    const text = asText(term, reader);
    return () => {
      const value = text();
      return value === null ? null : change(value);
    };
  });
}

function search(holds: (text: string, part: string) => boolean): Builtin {
  return builtin('truth', [2, 2], ([text, part], reader) =>
    ofBoth(asText(text, reader), asText(part, reader), (whole, sought) =>
      holds(whole.normalize(), sought.normalize()),
    ),
  );
}

function asWhole(term: Term | undefined, byDefault: number, reader: Reader): Get<number> {
  if (!term) return () => byDefault;
  const number = asNumber(term, reader);
  return () => {
    const value = number();
    return value === null ? null : Math.trunc(Number(value) / DECIMAL_ONE);
  };
}

function floor(value: Decimal): Decimal {
  const fraction = remainder(value, DECIMAL_ONE)!;
  return addDecimals(addDecimals(value, negate(fraction)), fraction < 0 ? -DECIMAL_ONE : 0);
}

function sizeOf(value: Value, reader: Reader): Decimal | null {
  if (value === null) return null;
  const structure = reader.structureIfAny(value) ?? [...reader.text(value)!];
  if (Array.isArray(structure)) return structure.length * DECIMAL_ONE;
  const { length } = Object.keys(structure);
  reader.spend(length);
  return length * DECIMAL_ONE;
}

/** Over one list, or over several arguments. It skips what is empty, as SQL's aggregates do. */
function fold(combine: (a: Decimal, b: Decimal) => Decimal): Builtin {
  return builtin('number', [1, Infinity], (args, reader) => {
    const [{ label }] = args;
    const several = args.length > 1 && args.map((term) => asNumber(term, reader));
    const items = several ? () => several.map((number) => number()) : asList(args[0], reader);
    return () => {
      let result: Decimal | null = null;
      for (const item of items() ?? []) {
        const number = reader.number(item, label);
        if (number !== null) result = result === null ? number : combine(result, number);
      }
      return bounded(result);
    };
  });
}
