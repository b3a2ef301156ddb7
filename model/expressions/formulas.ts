import { compile } from './compile.js';
import { ExpressionError, meaningOf, parseExpression, type Expression } from './syntax.js';
import { asTruth, type Type } from './term.js';
import { noUsage, usageOf, type Usage } from './usage.js';
import { Reader } from './values.js';

/** An expression that has been checked. */
export interface Formula {
  expression: Expression;
  type: Type;
  usage: Usage;
}

/** A mistake in the definition of a computed field. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    override readonly cause: ExpressionError,
  ) {
    super(`${field}: ${cause.message}`);
  }
}

/** Checking an expression runs none of it. */
const IDLE_READER = new Reader({ number: () => null, structure: () => undefined }, () => 0);

/** A contract's computed fields, and the conditions that may name them. */
export class Formulas {
  /** Each comes after those that it names. */
  readonly fields = new Map<string, Formula>();

  /** It throws `FieldError`. */
  constructor(private readonly texts: Readonly<Record<string, string>> = {}) {
    for (const name of Object.keys(texts)) this.define(name, []);
  }

  /** It throws `ExpressionError`. */
  condition(text: string): Formula {
    return this.check(this.parse(text), true);
  }

  /** Any field, computed or not. */
  usageOf(name: string): Usage {
    return this.usageIn({ kind: 'field', name, start: 0, text: name });
  }

  /** The definitions that a value rests on, by name, in a form that ignores how they are written. */
  meanings({ computed }: Usage): [string, string][] {
    return [...computed].sort().map((name) => [name, meaningOf(this.fields.get(name)!.expression)]);
  }

  private readonly isComputed = (name: string) => Object.hasOwn(this.texts, name);

  private parse(text: string): Expression {
    return parseExpression(text, this.isComputed);
  }

  private usageIn(expression: Expression): Usage {
    return usageOf(expression, (name) => this.fields.get(name)?.usage);
  }

  private define(name: string, waiting: string[]): void {
    if (this.fields.has(name)) return;
    const chain = [...waiting, name];
    try {
      const expression = this.parse(this.texts[name]!);
      const named = new Map<string, number>();
      usageOf(expression, (other, start) => (named.set(other, start), noUsage()));
      for (const [other, start] of named) {
        if (chain.includes(other)) throw cycle(chain.slice(chain.indexOf(other)), start);
        if (this.isComputed(other)) this.define(other, chain);
      }
      this.fields.set(name, this.check(expression, false));
    } catch (error) {
      throw error instanceof ExpressionError ? new FieldError(name, error) : error;
    }
  }

  private check(expression: Expression, isCondition: boolean): Formula {
    const field = (name: string) => ({
      type: this.fields.get(name)?.type ?? 'any',
      value: () => null,
    });
    const term = compile(expression, { field, reader: IDLE_READER });
    if (isCondition) asTruth(term, IDLE_READER);
    return { expression, type: term.type, usage: this.usageIn(expression) };
  }
}

function cycle(names: string[], start: number): ExpressionError {
  const message =
    names.length === 1
      ? `${names[0]} is computed from itself. To read the input's ${names[0]}, give this field another name.`
      : `these fields are computed from each other: ${[...names, names[0]].join(' → ')}.`;
  return new ExpressionError(message, start);
}
