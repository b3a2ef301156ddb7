/** How a spill turns a chunk of records into bytes, and back. */
export interface Packing<Item> {
  pack(items: readonly Item[]): Buffer;
  unpack(bytes: Buffer): Item[];
}

export function asJson<Item>(): Packing<Item> {
  return {
    pack: (items) => Buffer.from(JSON.stringify(items)),
    unpack: (bytes) => JSON.parse(bytes.toString()) as Item[],
  };
}

type Tuple = readonly (string | number | null | undefined)[];

const NULL = 0;
const NUMBER = 1;
const TEXT = 2;
const HEADER_BYTES = 8;

/**
 * For a record of each event, where JSON would spend a third of an audit on spelling numbers and
 * escaping text. A chunk is two counts, the numbers, the marks, and the texts end to end. A tuple
 * is a mark for its length and one for each value: NULL, NUMBER, or TEXT plus the text's length.
 */
export function asTuples<Item extends Tuple>(): Packing<Item> {
  return { pack: packTuples, unpack: (bytes) => unpackTuples(bytes) as Item[] };
}

function packTuples(tuples: readonly Tuple[]): Buffer {
  const marks: number[] = [];
  const numbers: number[] = [];
  const texts: string[] = [];
  for (const tuple of tuples) {
    marks.push(tuple.length);
    for (const value of tuple) {
      if (typeof value === 'number') numbers.push(value);
      else if (value != null) texts.push(value);
      marks.push(value == null ? NULL : typeof value === 'number' ? NUMBER : TEXT + value.length);
    }
  }
  const text = texts.join('');
  const { marksAt, textAt } = offsets(numbers.length, marks.length);
  const bytes = Buffer.allocUnsafeSlow(textAt + Buffer.byteLength(text));
  new Uint32Array(bytes.buffer, 0, 2).set([numbers.length, marks.length]);
  new Float64Array(bytes.buffer, HEADER_BYTES, numbers.length).set(numbers);
  new Uint32Array(bytes.buffer, marksAt, marks.length).set(marks);
  bytes.write(text, textAt);
  return bytes;
}

function unpackTuples(bytes: Buffer): Tuple[] {
  const { buffer, byteOffset } = bytes;
  const [numberCount = 0, markCount = 0] = new Uint32Array(buffer, byteOffset, 2);
  const { marksAt, textAt } = offsets(numberCount, markCount);
  const numbers = new Float64Array(buffer, byteOffset + HEADER_BYTES, numberCount);
  const marks = new Uint32Array(buffer, byteOffset + marksAt, markCount);
  const text = bytes.toString('utf8', textAt);
  const tuples: Tuple[] = [];
  for (let at = 0, number = 0, start = 0; at < markCount;) {
    const tuple = new Array<Tuple[number]>(marks[at++]!);
    for (let index = 0; index < tuple.length; index++) {
      const mark = marks[at++]!;
      if (mark >= TEXT) tuple[index] = text.slice(start, (start += mark - TEXT));
      else tuple[index] = mark === NULL ? null : numbers[number++];
    }
    tuples.push(tuple);
  }
  return tuples;
}

function offsets(numbers: number, marks: number) {
  const marksAt = HEADER_BYTES + 8 * numbers;
  return { marksAt, textAt: marksAt + 4 * marks };
}
