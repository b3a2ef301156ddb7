import type { Members, Notation, Value } from '../../model/expressions/values.js';
import { numberIn, spelledAs, type NumberStyle } from '../numbers.js';
import { parseExactly } from '../json/fields.js';

/** How expressions read the values of the file in hand. */
export class FileNotation implements Notation {
  style: NumberStyle = { mark: undefined, isInDoubt: false, isPlain: true };

  number(label: string, text: string) {
    return numberIn(this.style, label, text);
  }

  /** Its numbers become text like any other of the file's, so that they are read alike. */
  structure(text: string): Value[] | Members | undefined {
    if (!/^\s*[[{]/.test(text)) return undefined;
    const spell = (number: string) => `"${spelledAs(this.style, number)}"`;
    const parsed = parseExactly(`{"value":${text}}`, spell);
    return 'record' in parsed ? (parsed.record.value as Value[] | Members) : undefined;
  }
}
