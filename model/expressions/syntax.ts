// eslint-disable-next-line no-restricted-imports -- A job with no expression need not load the parser.
import { createRequire } from 'node:module';
import type * as Cel from '@marcbachmann/cel-js';
import { fitsNumeric, parseDecimal, type Decimal } from '../decimal.js';

export type Literal = null | boolean | string | Decimal;

const LOOPS = ['map', 'filter', 'exists', 'all'] as const;

/** An expression as a tree. An operator is a call, and `a.f(b)` is `f(a, b)`. */
export type Expression = { start: number; text: string } & (
  | { kind: 'literal'; value: Literal }
  | { kind: 'field'; name: string }
  | { kind: 'variable'; name: string }
  | { kind: 'call'; name: string; args: Expression[] }
  | { kind: 'loop'; name: (typeof LOOPS)[number]; variable: string; args: [Expression, Expression] }
);

/** A mistake, at an offset in the expression's text. */
export class ExpressionError extends Error {
  constructor(
    message: string,
    readonly offset: number,
    /** Set if a word was none of its choices. */
    readonly misspelt?: { word: string; choices: string[] },
  ) {
    super(message);
  }
}

const MAX_LENGTH = 16_384;
const MAX_DEPTH = 200;
const LIMITS = { maxAstNodes: 2000, maxDepth: 64, maxListElements: 2000, maxMapEntries: 2000 };
const TOO_BIG = 'is too long or too deeply nested. Split it into several fields.';

/** By what stands where the parser stopped. */
const HINTS: [RegExp, string][] = [
  [/^=/, 'Compare with ==.'],
  [/^(?:and\b|&)/i, 'Write && for "and".'],
  [/^(?:or\b|\|)/i, 'Write || for "or".'],
  [/^is\b/i, 'Test for an empty value with == null.'],
  [/^[‘’“”]/, 'Use straight quotes.'],
  [
    /^[\p{L}`$@]/u,
    "Name a field with a space, a symbol or a reserved word as field('Unit Price').",
  ],
];

let parser: Cel.Environment | undefined;

/** A dotted name is one field, unless it starts at a field for which `isComputed` holds. */
export function parseExpression(text: string, isComputed: (name: string) => boolean): Expression {
  if (text.length > MAX_LENGTH) throw new ExpressionError(TOO_BIG, 0);
  return new Translator(text, isComputed).translate(parseCel(text), [], 0);
}

function parseCel(text: string): Cel.ASTNode {
  const cel = createRequire(import.meta.url)('@marcbachmann/cel-js') as typeof Cel;
  parser ??= new cel.Environment({ limits: LIMITS });
  try {
    return parser.parse(text).ast;
  } catch (error) {
    // The parser's limit on depth does not count a run of signs, which overflows its stack.
    if (error instanceof RangeError) throw new ExpressionError(TOO_BIG, 0);
    if (!(error instanceof cel.ParseError)) throw error;
    const start = Math.min(error.range?.start ?? 0, text.length);
    if (error.code === 'limit_exceeded') throw new ExpressionError(TOO_BIG, start);
    const rest = text.slice(start).trim();
    if (rest === '') throw new ExpressionError('the expression ends too soon.', start);
    const isToken = /^(?:un)?expected_/.test(error.code);
    const found = JSON.stringify(/^(?:\w{1,40}|.)/su.exec(rest)![0]);
    const problem = isToken ? `did not expect ${found} here.` : `${error.summary}.`;
    const isHinted = isToken || error.code === 'reserved_identifier';
    const hint = isHinted ? HINTS.find(([pattern]) => pattern.test(rest)) : undefined;
    throw new ExpressionError(hint ? `${problem} ${hint[1]}` : problem, start);
  }
}

class Translator {
  constructor(
    private readonly source: string,
    private readonly isComputed: (name: string) => boolean,
  ) {}

  translate(node: Cel.ASTNode, variables: string[], depth: number): Expression {
    if (depth > MAX_DEPTH) throw new ExpressionError(TOO_BIG, node.start);
    const place = { start: node.start, text: this.source.slice(node.start, node.end) };
    const inner = (child: Cel.ASTNode, bound = variables) =>
      this.translate(child, bound, depth + 1);
    const call = (name: string, args: Cel.ASTNode[]): Expression => ({
      ...place,
      kind: 'call',
      name,
      args: args.map((arg) => inner(arg)),
    });
    switch (node.op) {
      case 'value':
        return { ...place, kind: 'literal', value: literalOf(node.args, place) };
      case 'id':
        return {
          ...place,
          kind: variables.includes(node.args) ? 'variable' : 'field',
          name: node.args,
        };
      case '.':
      case '.?': {
        const [owner, member] = [inner(node.args[0]), node.args[1]];
        const isPath = owner.kind === 'field' && ['id', '.'].includes(node.args[0].op);
        if (isPath && !this.isComputed(owner.name)) {
          return { ...place, kind: 'field', name: `${owner.name}.${member}` };
        }
        const key: Expression = { ...place, kind: 'literal', value: member };
        return { ...place, kind: 'call', name: '[]', args: [owner, key] };
      }
      case 'call':
      case 'rcall': {
        const name = node.args[0];
        const args = node.op === 'call' ? node.args[1] : [node.args[1], ...node.args[2]];
        if (name === 'field') return { ...place, kind: 'field', name: oddName(args, node) };
        const loop = LOOPS.find((one) => one === name);
        if (!loop) {
          const start = node.op === 'call' ? node.start : this.source.indexOf(name, args[0]!.end);
          return { ...call(name, args), start };
        }
        const [list, variable, body] = args;
        if (args.length !== 3 || variable!.op !== 'id') {
          throw new ExpressionError(
            `write it as list.${name}(x, …), where x is each item.`,
            node.start,
          );
        }
        const parts = [inner(list!), inner(body!, [...variables, variable.args])] as const;
        return { ...place, kind: 'loop', name: loop, variable: variable.args, args: [...parts] };
      }
      case 'list':
        return call('[,]', node.args);
      case 'map':
        return call('{:}', node.args.flat());
      case '!_':
      case '-_':
        return call(node.op, [node.args]);
      default:
        return call(node.op, node.args);
    }
  }
}

function oddName([name, ...more]: Cel.ASTNode[], { start }: Cel.ASTNode): string {
  if (name?.op === 'value' && typeof name.args === 'string' && name.args && more.length === 0) {
    return name.args;
  }
  throw new ExpressionError("field takes one name in quotes: field('Unit Price').", start);
}

/** A number is read from its text, because the parser has made it a double. */
function literalOf(value: unknown, { start, text }: { start: number; text: string }): Literal {
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value === 'string') return value.toWellFormed();
  const number = parseDecimal(text);
  if (number === undefined) throw new ExpressionError('write a decimal, or text in quotes.', start);
  if (fitsNumeric(number) && (number !== 0 || !/^[^e]*[1-9]/i.test(text))) return number;
  throw new ExpressionError('a number has at most 29 digits before the point, and 9 after.', start);
}

/** The same for expressions that differ only in spacing, quotes, brackets and comments. */
export function meaningOf(expression: Expression): string {
  return JSON.stringify(expression, (key, value: unknown) => {
    if (key === 'start' || key === 'text') return undefined;
    return typeof value === 'bigint' ? [String(value)] : value;
  });
}
