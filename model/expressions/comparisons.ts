import { asNumber, asText, asTruth, builtin, type Builtin, type Get, type Term } from './term.js';
import { isEmpty, isNumber, orEmpty, type Reader, type Value } from './values.js';

const ASCII = /^[ -~]*$/;
/** A number whose marks are in doubt must not pass for text. */
const GROUPED = /^[+-]?\d{1,3}(?:[.,]\d{3})+(?:[.,]\d+)?$/;
/** More are quicker to find in a set. */
const MOST_COMPARED_IN_PLACE = 8;

export const COMPARISONS: Record<string, Builtin> = {
  '==': builtin('truth', [2, 2], ([a, b], reader) => equality(a, b, reader)),
  '!=': builtin('truth', [2, 2], ([a, b], reader) => not(equality(a, b, reader))),
  '<': ordering((sign) => sign < 0),
  '<=': ordering((sign) => sign <= 0),
  '>': ordering((sign) => sign > 0),
  '>=': ordering((sign) => sign >= 0),
  in: builtin('truth', [2, 2], ([item, within], reader) => membership(item, within, reader)),
};

export function not(truth: Get<boolean>): Get<boolean> {
  return () => {
    const value = truth();
    return value === null ? null : !value;
  };
}

/** Empty if either is. Both are evaluated, so that an empty value hides no unreadable one. */
export function ofBoth<A, B, Result>(a: Get<A>, b: Get<B>, of: (a: A, b: B) => Result) {
  return () => {
    const left = a();
    const right = b();
    return left === null || right === null ? null : of(left, right);
  };
}

function equality(a: Term, b: Term, reader: Reader): Get<boolean> {
  const [term, other] = a.literal === undefined || b.literal === null ? [a, b] : [b, a];
  if (other.literal === null) return () => isEmpty(term.value());
  if (other.literal === '') return () => orEmpty(term.value()) === null;
  if (a.type === 'number' || b.type === 'number') {
    return ofBoth(asNumber(a, reader), asNumber(b, reader), (x, y) => x <= y && x >= y);
  }
  if (typeof other.literal === 'string') return isAnyOf(term, [other.literal], reader);
  if (a.type === 'truth' || b.type === 'truth') {
    return ofBoth(asTruth(a, reader), asTruth(b, reader), (x, y) => x === y);
  }
  return () => areEqual(a.value(), b.value(), a, b, reader);
}

/** An accented letter matches however Unicode encodes it. */
function isAnyOf(term: Term, texts: string[], reader: Reader): Get<boolean> {
  const areFew = texts.length <= MOST_COMPARED_IN_PLACE && texts.every((text) => ASCII.test(text));
  if (term.inPlace && areFew) return term.inPlace.isAnyOf(texts);
  const [wanted, text] = [new Set(texts.map((one) => one.normalize())), asText(term, reader)];
  return () => {
    const value = text();
    return value === null ? null : wanted.has(value.normalize());
  };
}

function areEqual(x: Value, y: Value, a: Term, b: Term, reader: Reader): boolean | null {
  if (x === null || y === null) return null;
  if (isNumber(x) || isNumber(y)) {
    const sign = signOf(reader.number(x, a.label), reader.number(y, b.label));
    return sign === null ? null : sign === 0;
  }
  if (typeof x === 'boolean' || typeof y === 'boolean') {
    const [left, right] = [reader.truth(x, a.label), reader.truth(y, b.label)];
    return left === null || right === null ? null : left === right;
  }
  return comparable(reader.text(x)!) === comparable(reader.text(y)!);
}

/** JSON's `1.50` is read as `1.5`, and CSV must give the same answer. */
function comparable(text: string): string {
  const isDecimal = text.length < 50 && /^-?\d+[.,]\d+$/.test(text);
  return isDecimal ? text.replace(/[.,]?0*$/, '') : text.normalize();
}

function signOf<T extends string | number | bigint>(x: T | null, y: T | null): number | null {
  return x === null || y === null ? null : x < y ? -1 : x > y ? 1 : 0;
}

function ordering(holds: (sign: number) => boolean): Builtin {
  return builtin('truth', [2, 2], ([a, b], reader) => {
    if ([a, b].some(({ type }) => type !== 'text' && type !== 'any')) {
      return ofBoth(asNumber(a, reader), asNumber(b, reader), (x, y) => holds(signOf(x, y)!));
    }
    return () => {
      const sign = order(a.value(), b.value(), a, b, reader);
      return sign === null ? null : holds(sign);
    };
  });
}

/** `price > cost` compares numbers if both are: as text, 9 would be more than 10. */
function order(x: Value, y: Value, a: Term, b: Term, reader: Reader): number | null {
  if (isEmpty(x) || isEmpty(y)) return null;
  if (typeof x !== 'string' || typeof y !== 'string') {
    return signOf(reader.number(x, a.label), reader.number(y, b.label));
  }
  if (a.literal === undefined && b.literal === undefined) {
    const [left, right] = [reader.numberIfAny(x), reader.numberIfAny(y)];
    if (left !== undefined || right !== undefined || GROUPED.test(x)) {
      return signOf(left ?? reader.number(x, a.label), right ?? reader.number(y, b.label));
    }
  }
  return signOf(reader.text(x), reader.text(y));
}

function membership(item: Term, within: Term, reader: Reader): Get<boolean> {
  const { literals } = within;
  const areTexts = literals?.every((one): one is string => typeof one === 'string' && one !== '');
  if (areTexts && item.type !== 'number') return isAnyOf(item, literals, reader);
  const takesEmpty = literals?.some((one) => one === null || one === '');
  return () => {
    const value = item.value();
    const structure = reader.structure(within.value(), within.label);
    if (takesEmpty && isEmpty(value)) return true;
    if (value === null || structure === null) return null;
    if (!Array.isArray(structure)) return Object.hasOwn(structure, reader.text(value)!);
    reader.spend(structure.length);
    return structure.some((one) => areEqual(value, orEmpty(one), item, within, reader));
  };
}
