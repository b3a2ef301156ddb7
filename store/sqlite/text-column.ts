// Format 1: the lengths in bytes of the marks and of the text, as little-endian 32-bit numbers; the
// marks; then the values that are spelled out, end to end in UTF-8. Each entry has a mark, in LEB128:
// AS_BEFORE, NULL, or SPELLED plus its value's length in UTF-16 units. Marks that end a column and
// are AS_BEFORE are left out.
const AS_BEFORE = 0;
const NULL = 1;
const SPELLED = 2;
const HEADER_BYTES = 8;
const MAX_MARK_BYTES = 5;

/** Collects one text column of a ledger block. */
export class TextColumn {
  private readonly marks: Uint8Array;
  private length = 0;
  private lengthToLastChange = 0;
  private values: string[] = [];
  private last: string | null | undefined;

  /** Unless values are likely to `repeat`, comparing each with the last costs more than it saves. */
  constructor(
    maxEntries: number,
    private readonly repeats: boolean,
  ) {
    this.marks = new Uint8Array(maxEntries * MAX_MARK_BYTES);
  }

  add(value: string | null): void {
    const { marks } = this;
    if (value === null ? this.last === null : this.repeats && value === this.last) {
      marks[this.length++] = AS_BEFORE;
      return;
    }
    let mark = value === null ? NULL : SPELLED + value.length;
    for (; mark > 0x7f; mark >>>= 7) marks[this.length++] = mark | 0x80;
    marks[this.length++] = mark;
    this.lengthToLastChange = this.length;
    this.last = value;
    if (value !== null) this.values.push(value);
  }

  /** Empties it. The bytes are good until the next `add`. */
  take(): Uint8Array[] {
    const marks = this.marks.subarray(0, this.lengthToLastChange);
    const text = Buffer.from(this.values.join(''));
    const header = Buffer.alloc(HEADER_BYTES);
    header.writeUInt32LE(marks.length, 0);
    header.writeUInt32LE(text.length, 4);
    [this.length, this.lengthToLastChange, this.values, this.last] = [0, 0, [], undefined];
    return [header, marks, text];
  }
}

/** The values of the column that starts at `offset`, and the offset after it. */
export function readTextColumn(block: Buffer, offset: number, entries: number) {
  const marksEnd = offset + HEADER_BYTES + block.readUInt32LE(offset);
  const end = marksEnd + block.readUInt32LE(offset + 4);
  const text = block.toString('utf8', marksEnd, end);
  const values = new Array<string | null>(entries);
  let value: string | null = null;
  for (let entry = 0, at = offset + HEADER_BYTES, start = 0; entry < entries; entry++) {
    let mark = AS_BEFORE;
    for (let shift = 0; at < marksEnd; shift += 7) {
      mark |= (block[at]! & 0x7f) << shift;
      if (block[at++]! <= 0x7f) break;
    }
    if (mark === NULL) value = null;
    else if (mark !== AS_BEFORE) value = text.slice(start, (start += mark - SPELLED));
    values[entry] = value;
  }
  return { values, end };
}
