import type { Members, Notation, Value } from '../../model/expressions/values.js';
import type { Rejection } from '../input.js';
import { AMBIGUOUS, numberIn, spelledAs, type NumberStyle } from '../numbers.js';
import { parseExactly } from '../json/fields.js';

/** How expressions read the values of the file in hand. */
export class FileNotation implements Notation {
  style: NumberStyle = { mark: undefined, isInDoubt: false, isPlain: true };

  /** Numbers such as '1.100' that the expressions have in quotes. */
  private readonly quotedNumbers: Set<string>;

  constructor(expressions: readonly string[]) {
    const texts = expressions.flatMap((text) => text.split(/['"]/).slice(1, -1));
    this.quotedNumbers = new Set(texts.filter((text) => AMBIGUOUS.test(text)));
  }

  number(label: string, text: string) {
    return this.doubtOf(label, text) ?? numberIn(this.style, label, text);
  }

  /** Text from the contract cannot be told from the file's, whose point may mark thousands. */
  doubtOf(label: string, text: string): Rejection | undefined {
    if (this.style.isPlain || !this.quotedNumbers.has(text)) return undefined;
    const message = `${label} may be the contract's '${text}', which this file's decimal mark would misread. Write it without quotes.`;
    return { reason: 'invalid_value', message };
  }

  /** Its numbers become text like any other of the file's, so that they are read alike. */
  structure(text: string): Value[] | Members | undefined {
    if (!/^\s*[[{]/.test(text)) return undefined;
    const spell = (number: string) => `"${spelledAs(this.style, number)}"`;
    const parsed = parseExactly(`{"value":${text}}`, spell);
    return 'record' in parsed ? (parsed.record.value as Value[] | Members) : undefined;
  }
}
