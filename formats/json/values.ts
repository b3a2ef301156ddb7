import type { InputRecord } from '../input.js';
import { PartialRecord, type Splitter } from '../lines.js';

const [NEWLINE, QUOTE, COMMA, COLON, BACKSLASH] = [10, 34, 44, 58, 92];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];

/** The elements of a JSON array, or objects that span lines. A position is a record's number. */
export class JsonValueSplitter implements Splitter {
  private readonly partial = new PartialRecord();
  private count = 0;
  private isInList = false;
  private isInRecord = false;
  private isInString = false;
  private isEscaped = false;
  private depth = 0;
  private isObject = false;
  private followsColon = false;

  push(text: string): InputRecord[] {
    const records: InputRecord[] = [];
    let start = 0;
    const finish = (end: number) => {
      this.partial.add(text.slice(start, end));
      records.push(...this.end());
    };
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.isInString) {
        // No string holds a line break, so one that seems to has lost its quote.
        if (code === NEWLINE || (code === QUOTE && !this.isEscaped)) this.isInString = false;
        this.isEscaped = code === BACKSLASH && !this.isEscaped;
        continue;
      }
      // Only a colon can lead to an inner object, so this record has lost its end.
      if (code === OPEN_OBJECT && this.depth === 1 && this.isObject && !this.followsColon) {
        this.depth = 0;
        finish(at);
      }
      if (code > 32) this.followsColon = code === COLON;
      if (!this.isInRecord) {
        if (this.isBetweenRecords(code)) continue;
        this.isInRecord = true;
        this.isObject = code === OPEN_OBJECT;
        start = at;
      }
      if (code === QUOTE) this.isInString = true;
      else if (code === OPEN_LIST || code === OPEN_OBJECT) this.depth++;
      else if (this.depth > 0) {
        if ((code === CLOSE_LIST || code === CLOSE_OBJECT) && --this.depth === 0) finish(at + 1);
      } else if (code === COMMA || code === NEWLINE || (code === CLOSE_LIST && this.isInList)) {
        this.isBetweenRecords(code);
        finish(at);
      }
    }
    if (this.isInRecord) this.partial.add(text.slice(start));
    return records;
  }

  end(): InputRecord[] {
    if (!this.isInRecord) return [];
    this.isInRecord = false;
    return [this.partial.take(++this.count)];
  }

  /** Also notes where the enclosing array opens and closes. */
  private isBetweenRecords(code: number): boolean {
    if (code !== (this.isInList ? CLOSE_LIST : OPEN_LIST)) return code <= 32 || code === COMMA;
    this.isInList = !this.isInList;
    return true;
  }
}
