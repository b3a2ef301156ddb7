import { formatDecimal, type Decimal } from '../decimal.js';
import { isBlank, quoted } from '../text.js';

/** Null is empty. A field's value is text, even if it holds a number or a JSON list. */
export type Value = null | boolean | string | Decimal | Value[] | Members;
export interface Members {
  [name: string]: Value;
}

/** An event's value cannot be used as an expression asks. */
export class UnreadableValue extends Error {
  constructor(
    message: string,
    /** The same without the value. */
    readonly discreet = message,
  ) {
    super(message);
  }
}

/** How the event in hand writes its values. */
export interface Notation {
  /** Null if the text is blank. An object says why it is no number. */
  number(label: string, text: string): Decimal | null | { message: string };
  /** Undefined unless the text is a JSON list or object. */
  structure(text: string): Value[] | Members | undefined;
}

const FREE_STEPS = 32_768;
const STEPS_PER_BYTE = 64;
const MAX_NESTING = 64;

export function isNumber(value: Value): value is Decimal {
  return typeof value === 'number' || typeof value === 'bigint';
}

export function isEmpty(value: Value): boolean {
  return value === null || (typeof value === 'string' && isBlank(value));
}

/** Reads values as one type or another, and cuts off work that outgrows the event. */
export class Reader {
  private steps = 0;
  private isToppedUp = false;
  /** A loop may ask for the same list at each turn. */
  private readonly structures = new Map<string, Value[] | Members | undefined>();

  /** `inputBytes` gives the size of the fields that the expression reads. */
  constructor(
    private readonly notation: Notation,
    private readonly inputBytes: () => number,
  ) {}

  /** Before each event. */
  begin(): void {
    this.steps = FREE_STEPS;
    this.isToppedUp = false;
    if (this.structures.size > 0) this.structures.clear();
  }

  spend(steps: number): void {
    if ((this.steps -= steps) >= 0) return;
    if (!this.isToppedUp) this.steps += STEPS_PER_BYTE * this.inputBytes();
    this.isToppedUp = true;
    if (this.steps >= 0) return;
    const message = 'it takes too many steps for an event of this size. Avoid a loop in a loop.';
    throw new UnreadableValue(message);
  }

  number(value: Value, label: string): Decimal | null {
    if (value === null || isNumber(value)) return value;
    const number = this.notation.number(label, this.text(value)!);
    if (typeof number !== 'object' || number === null) return number;
    throw new UnreadableValue(number.message, `${label} is not a number.`);
  }

  /** Undefined for text that is no number. */
  numberIfAny(text: string): Decimal | null | undefined {
    const number = this.notation.number('', this.text(text)!);
    return typeof number === 'object' && number !== null ? undefined : number;
  }

  truth(value: Value, label: string): boolean | null {
    if (typeof value === 'boolean') return value;
    if (isEmpty(value)) return null;
    const text = this.text(value)!;
    if (/^(?:true|t|yes|y|1)$/i.test(text)) return true;
    if (/^(?:false|f|no|n|0)$/i.test(text)) return false;
    throw this.unreadable(value, label, 'is neither true nor false.');
  }

  text(value: Value): string | null {
    if (value === null) return null;
    if (typeof value === 'object') return this.json(value, 1);
    const text = isNumber(value) ? formatDecimal(value) : String(value);
    this.spend(text.length);
    return text;
  }

  /** Undefined for a value that is no list or object, and holds none as JSON. */
  structureIfAny(value: Value): Value[] | Members | null | undefined {
    if (typeof value === 'object') return value;
    if (typeof value !== 'string') return undefined;
    if (!this.structures.has(value)) {
      this.spend(value.length);
      this.structures.set(value, this.notation.structure(value));
    }
    return this.structures.get(value);
  }

  structure(value: Value, label: string): Value[] | Members | null {
    const structure = isEmpty(value) ? null : this.structureIfAny(value);
    if (structure !== undefined) return structure;
    throw this.unreadable(value, label, 'is not a list or an object.');
  }

  list(value: Value, label: string): Value[] | null {
    const list = isEmpty(value) ? null : this.structureIfAny(value);
    if (list !== null && !Array.isArray(list))
      throw this.unreadable(value, label, 'is not a list.');
    this.spend(list?.length ?? 0);
    return list;
  }

  private unreadable(value: Value, label: string, problem: string): UnreadableValue {
    return new UnreadableValue(
      `${label} ${quoted(this.text(value) ?? '')} ${problem}`,
      `${label} ${problem}`,
    );
  }

  /** As the text of a field that is a list or an object: its numbers are in quotes. */
  private json(value: Value, depth: number): string {
    this.spend(4);
    if (value === null || typeof value === 'boolean') return String(value);
    if (typeof value !== 'object') return JSON.stringify(this.text(value));
    if (depth > MAX_NESTING) throw new UnreadableValue('its value is nested too deeply.');
    if (Array.isArray(value)) return `[${value.map((one) => this.json(one, depth + 1)).join()}]`;
    const members = Object.entries(value).map(
      ([name, one]) => `${this.json(name, depth)}:${this.json(one, depth + 1)}`,
    );
    return `{${members.join()}}`;
  }
}

/** An item or a member, in which empty text is as empty as in a field. */
export function orEmpty(value: Value | undefined): Value {
  return value === undefined || value === '' ? null : value;
}
