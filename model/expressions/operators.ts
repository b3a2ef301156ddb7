import { addDecimals, DECIMAL_ONE, fitsNumeric, type Decimal } from '../decimal.js';
import { divide, multiply, negate, remainder } from './arithmetic.js';
import { COMPARISONS, not } from './comparisons.js';
import { asNumber, asText, asTruth, builtin, sharedType } from './term.js';
import type { Builtin, Operation, Term } from './term.js';
import { orEmpty, UnreadableValue, type Members, type Reader, type Value } from './values.js';

export const OPERATORS: Record<string, Builtin> = {
  ...COMPARISONS,
  '+': arithmetic(addDecimals),
  '-': arithmetic((a, b) => addDecimals(a, negate(b))),
  '*': arithmetic(multiply),
  '/': arithmetic(divide),
  '%': arithmetic(remainder),
  '-_': ofNumber(negate),
  '!_': builtin('truth', [1, 1], ([a], reader) => not(asTruth(a, reader))),
  '&&': connective(false),
  '||': connective(true),
  '?:': {
    takes: [3, 3],
    compile([condition, then, otherwise], reader) {
      const [holds, first, second] = [asTruth(condition, reader), then.value, otherwise.value];
      return { type: sharedType([then, otherwise]), value: () => (holds() ? first() : second()) };
    },
  },
  '[]': builtin('any', [2, 2], ([owner, key], reader) => () => {
    const structure = reader.structure(owner.value(), owner.label);
    return structure && orEmpty(partOf(structure, key, reader));
  }),
  '[,]': { takes: [0, Infinity], compile: listOf },
  '{:}': { takes: [0, Infinity], compile: objectOf },
};

/** Bounding each result keeps a chain of products from growing without end. */
export function bounded<Result extends Decimal | null>(result: Result): Result {
  if (result === null || fitsNumeric(result)) return result;
  throw new UnreadableValue('a result has over 29 whole digits.');
}

function arithmetic(operate: (a: Decimal, b: Decimal) => Decimal | null): Builtin {
  return builtin('number', [2, 2], (args, reader) => {
    const [a, b] = [asNumber(args[0], reader), asNumber(args[1], reader)];
    return () => {
      const left = a();
      const right = b();
      return left === null || right === null ? null : bounded(operate(left, right));
    };
  });
}

export function ofNumber(operate: (value: Decimal) => Decimal): Builtin {
  return builtin('number', [1, 1], ([term], reader) => {
    const number = asNumber(term, reader);
    return () => {
      const value = number();
      return value === null ? null : bounded(operate(value));
    };
  });
}

/** Either side settles it by being `decisive`, even if the other is empty. */
function connective(decisive: boolean): Builtin {
  return builtin('truth', [2, 2], (args, reader) => {
    const [a, b] = [asTruth(args[0], reader), asTruth(args[1], reader)];
    return () => {
      const left = a();
      if (left === decisive) return left;
      const right = b();
      return right === decisive || left !== null ? right : null;
    };
  });
}

function partOf(structure: Value[] | Members, key: Term, reader: Reader): Value | undefined {
  const value = key.value();
  if (!Array.isArray(structure)) {
    const name = reader.text(value);
    return name !== null && Object.hasOwn(structure, name) ? structure[name] : null;
  }
  if (typeof key.literal === 'string') {
    throw new UnreadableValue(`${key.label} asks a list for a member. Use map or [0].`);
  }
  const index = reader.number(value, key.label);
  return typeof index === 'number' ? structure[index / DECIMAL_ONE] : null;
}

function listOf(items: Term[]): Operation {
  const literals = items.map(({ literal }) => literal);
  if (literals.every((one) => one !== undefined)) {
    return { type: 'list', value: () => literals, literals };
  }
  return { type: 'list', value: () => items.map(({ value }) => value()) };
}

/** Its arguments are names and values in turn. */
function objectOf(args: Term[], reader: Reader): Operation {
  const members = args.flatMap((name, at) =>
    at % 2 === 0 ? [[asText(name, reader), args[at + 1]!.value] as const] : [],
  );
  const make = () => Object.fromEntries(members.map(([name, value]) => [name() ?? '', value()]));
  if (args.some(({ literal }) => literal === undefined)) return { type: 'any', value: make };
  let table: Members | undefined;
  return { type: 'any', value: () => (table ??= make()) };
}
