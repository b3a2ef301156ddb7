import { parseDecimal, type Decimal } from '../decimal.js';
import { isBlank } from '../text.js';
import { ExpressionError, type Literal } from './syntax.js';
import type { Reader, Value } from './values.js';

/** What is known of a value before any event. Each may also be empty. */
export type Type = 'number' | 'truth' | 'text' | 'list' | 'any';

/** Gives a value of the event in hand, or null if it is empty. */
export type Get<T> = () => T | null;

/** A part of an expression, ready to run. */
export interface Operation {
  type: Type;
  value: Get<Value>;
  /** Set if the value is written in the expression. */
  literal?: Literal;
  /** For the same, if it is a list of literals. */
  literals?: Literal[];
  /** Set if it is a field of the input, which can then be read without making a string. */
  inPlace?: {
    /** NaN unless the field is a short, plain decimal. */
    number: () => number;
    isAnyOf(asciiTexts: readonly string[]): Get<boolean>;
  };
}

export interface Term extends Operation {
  /** As it is written, for messages. */
  label: string;
  start: number;
}

/** Compiles a call of an operator or a function. */
export interface Builtin {
  /** The fewest and the most arguments. */
  takes: [number, number];
  compile(args: [Term, Term, Term, ...Term[]], reader: Reader): Operation;
}

export function builtin(
  type: Type,
  takes: Builtin['takes'],
  compile: (...given: Parameters<Builtin['compile']>) => Get<Value>,
): Builtin {
  return { takes, compile: (args, reader) => ({ type, value: compile(args, reader) }) };
}

export function asNumber(term: Term, reader: Reader): Get<Decimal> {
  const { type, value, label, literal, inPlace } = term;
  if (type === 'number') return value as Get<Decimal>;
  if (typeof literal === 'string') {
    const number = isBlank(literal) ? null : parseDecimal(literal);
    if (number !== undefined) return () => number;
    throw new ExpressionError(`${label} is not a number. To join texts, use concat.`, term.start);
  }
  if (type === 'truth' || type === 'list') throw mismatch(term, 'a number');
  if (!inPlace) return () => reader.number(value(), label);
  const short = inPlace.number;
  return () => {
    const number = short();
    return Number.isNaN(number) ? reader.number(value(), label) : number;
  };
}

export function asTruth(term: Term, reader: Reader): Get<boolean> {
  const { type, value, label } = term;
  if (type === 'truth') return value as Get<boolean>;
  if (type !== 'any') throw mismatch(term, 'true or false. Compare it with something');
  return () => reader.truth(value(), label);
}

export function asText({ value }: Term, reader: Reader): Get<string> {
  return () => reader.text(value());
}

export function asList(term: Term, reader: Reader): Get<Value[]> {
  const { type, value, label, literal } = term;
  if (type === 'number' || type === 'truth' || literal) throw mismatch(term, 'a list');
  return () => reader.list(value(), label);
}

/** The type of a value that is one of these. */
export function sharedType(terms: readonly Term[]): Type {
  const types = new Set(terms.filter(({ literal }) => literal !== null).map(({ type }) => type));
  return types.size === 1 ? [...types][0]! : 'any';
}

function mismatch({ label, start }: Term, wanted: string): ExpressionError {
  return new ExpressionError(`${label} is not ${wanted}.`, start);
}
