import { compile, type Scope } from '../../model/expressions/compile.js';
import type { Formula } from '../../model/expressions/formulas.js';
import { asTruth, type Operation } from '../../model/expressions/term.js';
import { isNumber, UnreadableValue, type Value } from '../../model/expressions/values.js';
import type { Rejection } from '../input.js';

/** Stops an expression that needs a field which could not be computed. */
class Uncomputed extends Error {
  constructor(readonly rejection: Rejection) {
    super(rejection.message);
  }
}

export interface CellOptions {
  /** For messages. */
  name: string;
  isCondition: boolean;
  /** Whether its value goes into the batch, so that it must be a number, a truth or text. */
  isWritten: boolean;
  /** Whether a message could quote what the contract redacts. */
  isSecret: boolean;
}

/** A formula's value for the event in hand. */
export class Cell {
  value: Value = null;
  /** Set if the value is a list or an object, and is written. */
  text: string | null = null;
  fault: Rejection | undefined;
  /** How other expressions read it. */
  readonly operation: Operation;
  private readonly get: () => Value;

  constructor(
    { expression, type }: Formula,
    private readonly scope: Scope,
    private readonly options: CellOptions,
  ) {
    const term = compile(expression, scope);
    this.get = options.isCondition ? asTruth(term, scope.reader) : term.value;
    const value = () => {
      if (this.fault) throw new Uncomputed(this.fault);
      return this.value;
    };
    this.operation = { type, value };
  }

  evaluate(): void {
    const { reader } = this.scope;
    reader.begin();
    this.fault = undefined;
    try {
      const value = this.get();
      this.value = value === '' ? null : value;
      if (this.options.isWritten && !isNumber(value)) this.text = reader.text(this.value);
    } catch (error) {
      this.fault = this.rejectionFor(error);
    }
  }

  private rejectionFor(error: unknown): Rejection {
    if (error instanceof Uncomputed) return error.rejection;
    if (!(error instanceof UnreadableValue)) throw error;
    const { name, isSecret } = this.options;
    const problem = isSecret ? error.discreet : error.message;
    return { reason: 'invalid_value', message: `${name}: ${problem}` };
  }
}
