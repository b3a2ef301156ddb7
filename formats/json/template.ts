import { afterScalar } from './scalars.js';

const TOKENS = /"(?:[^"\\]|\\.)*"(\s*:)?|[-\d][\d.eE+-]*|true|false/g;
const TIME = /^"\d{4}-\d\d-\d\d[T ]\d\d:[\d:.Z+-]*"$/;

const PLAIN_TEXT = '[^"\\\\\\x00-\\x1f]*';
const ANY_TEXT = `"${PLAIN_TEXT}(?:\\\\(?:["\\\\/bfnrt]|u[0-9a-fA-F]{4})${PLAIN_TEXT})*"`;
const ANY_BARE = '(?:-?(?:0|[1-9]\\d*)(?:\\.\\d+)?(?:[eE][+-]?\\d+)?|true|false|null)';

/** The place of one value. */
interface Slot {
  /** The length of the text since the last value. */
  gap: number;
  /** Its index among the wanted fields, or -1. */
  field: number;
  /** A time's length, with its quotes. 0 for any other value. */
  width: number;
}

/**
 * Reads records that differ from a sample only in their values. A regular expression checks their
 * keys and times several times faster than a loop can, which leaves only the other values to step over.
 */
export class JsonTemplate {
  private readonly slots: Slot[] = [];
  private readonly pattern: RegExp;

  /** `sample` is valid JSON, and `fieldAt` gives the field whose value starts at an index of it. */
  constructor(sample: string, fieldAt: (index: number) => number) {
    let source = '';
    let last = 0;
    // A null stays part of the fixed text: it has no span to show whether its field is wanted.
    for (const { 0: token, 1: isKey, index } of sample.matchAll(TOKENS)) {
      if (isKey) continue;
      const isTime = TIME.test(token);
      const width = isTime ? token.length : 0;
      this.slots.push({ gap: index - last, field: fieldAt(index), width });
      source += escaped(sample.slice(last, index));
      if (isTime) source += escaped(token).replace(/\d/g, '\\d');
      else source += token[0] === '"' ? ANY_TEXT : ANY_BARE;
      last = index + token.length;
    }
    this.pattern = new RegExp(source + escaped(sample.slice(last)), 'y');
  }

  matches(text: string, start: number, end: number): boolean {
    this.pattern.lastIndex = start;
    return this.pattern.test(text) && this.pattern.lastIndex === end;
  }

  /** Writes the spans of a record that matches. */
  read(units: Uint16Array, at: number, spans: Int32Array, row: number): void {
    const { slots } = this;
    for (let index = 0; index < slots.length; index++) {
      const { gap, field, width } = slots[index]!;
      const span = field < 0 ? -1 : row + 2 * field;
      at += gap;
      if (width === 0) {
        at = afterScalar(units, at, spans, span);
        continue;
      }
      if (span >= 0) {
        spans[span] = at + 1;
        spans[span + 1] = at + width - 1;
      }
      at += width;
    }
  }
}

function escaped(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
