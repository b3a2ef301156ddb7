import { plural, shortened } from '../text.js';
import { FUNCTIONS } from './functions.js';
import { OPERATORS } from './operators.js';
import { ExpressionError, type Expression, type Literal } from './syntax.js';
import { asList, asTruth, type Builtin, type Operation, type Term, type Type } from './term.js';
import { isNumber, orEmpty, type Reader, type Value } from './values.js';

/** What an expression is compiled against. */
export interface Scope {
  field(name: string): Operation;
  reader: Reader;
}

type Variables = ReadonlyMap<string, { value: Value }>;
type Loop = Extract<Expression, { kind: 'loop' }>;

const BUILTINS = new Map(Object.entries({ ...OPERATORS, ...FUNCTIONS }));
const LONGEST_LABEL = 60;

/** Makes closures that evaluate it for the scope's event in hand. It throws `ExpressionError`. */
export function compile(
  expression: Expression,
  scope: Scope,
  variables: Variables = new Map(),
): Term {
  const label = shortened(expression.text.replace(/\s+/g, ' '), LONGEST_LABEL);
  return { ...operationOf(expression, scope, variables), start: expression.start, label };
}

function operationOf(expression: Expression, scope: Scope, variables: Variables): Operation {
  switch (expression.kind) {
    case 'literal': {
      const literal = expression.value;
      return { type: typeOf(literal), value: () => literal, literal };
    }
    case 'field':
      return scope.field(expression.name);
    case 'variable': {
      const variable = variables.get(expression.name)!;
      return { type: 'any', value: () => variable.value };
    }
    case 'loop':
      return loopOf(expression, scope, variables);
    case 'call': {
      const builtin = builtinOf(expression.name, expression.args.length, expression.start);
      const args = expression.args.map((arg) => compile(arg, scope, variables));
      return builtin.compile(args as Parameters<Builtin['compile']>[0], scope.reader);
    }
  }
}

function typeOf(literal: Literal): Type {
  if (literal === null) return 'any';
  return isNumber(literal) ? 'number' : typeof literal === 'string' ? 'text' : 'truth';
}

function builtinOf(name: string, count: number, start: number): Builtin {
  const builtin = BUILTINS.get(name);
  if (!builtin) {
    const choices = [...Object.keys(FUNCTIONS), 'map', 'filter', 'exists', 'all', 'field'];
    throw new ExpressionError(`there is no function ${name}.`, start, { word: name, choices });
  }
  const [least, most] = builtin.takes;
  if (count >= least && count <= most) return builtin;
  const range = least === most ? '' : most === Infinity ? 'at least ' : `${least} or `;
  const wanted = range + plural(most === Infinity ? least : most, 'value');
  throw new ExpressionError(`${name} takes ${wanted}, and is given ${count}.`, start);
}

function loopOf({ name, variable, args }: Loop, scope: Scope, variables: Variables): Operation {
  const { reader } = scope;
  const item = { value: null as Value };
  const list = asList(compile(args[0], scope, variables), reader);
  const body = compile(args[1], scope, new Map(variables).set(variable, item));
  const evaluate = name === 'map' ? body.value : asTruth(body, reader);
  const steps = partsIn(args[1]);
  const turn = (value: Value) => {
    reader.spend(steps);
    item.value = orEmpty(value);
    return evaluate();
  };
  const over = (items: Value[]): Value => {
    if (name === 'map') return items.map(turn);
    if (name === 'filter') return items.filter(turn);
    return name === 'exists' ? items.some(turn) : items.every(turn);
  };
  return {
    type: name === 'map' || name === 'filter' ? 'list' : 'truth',
    value() {
      const items = list();
      return items && over(items);
    },
  };
}

function partsIn(expression: Expression): number {
  return 'args' in expression ? expression.args.reduce((sum, arg) => sum + partsIn(arg), 1) : 1;
}
