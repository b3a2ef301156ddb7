import type { Contract } from '../../contract/contract.js';
import { Computer } from './computer.js';
import { CsvFinder } from '../csv/finder.js';
import { isSameLayout, JSON_LAYOUT, MAX_KEY_BYTES, MAX_RECORD_BYTES, TOO_LARGE } from '../input.js';
import type { FieldFinder, FieldValue, InputBatch, Layout, Rejection } from '../input.js';
import { JsonFinder } from '../json/finder.js';
import { PackedRecords, type RecordColumns } from '../packed-records.js';
import { byteLengthAt, setSpan, spansFor, textAt, viewOf, type Spans } from '../spans.js';
import { needsUnpacking, Unpacker } from './unpacker.js';
import { fieldReader } from './field-reader.js';
import { identify } from './identify.js';
import { numberStyleOf } from '../numbers.js';
import { keyTooLong, Projection } from './projection.js';
import { firstFault, type Scan, type Uncomputed } from './scan.js';
import { TextBuffer } from './text-buffer.js';
import { timeColumnReaders } from './time-column.js';

const NONE_UNCOMPUTED: Uncomputed = new Map();

interface Readers {
  finder?: FieldFinder;
  /** For a record that no finder takes. */
  read(text: string, attributes?: Record<string, string>): FieldValue[] | Rejection;
}

function readersOf(contract: Contract, layout: Layout, names: readonly string[]): Readers {
  if (needsUnpacking(contract)) {
    const unpacker = new Unpacker(contract, layout);
    return { read: (text, attributes) => unpacker.read(names, text, attributes) };
  }
  const finder = layout.format === 'csv' ? new CsvFinder(layout, names) : new JsonFinder(names);
  return { finder, read: fieldReader(layout, names) };
}

/** Reads a batch's fields, ids and times. It remembers no event, so any thread may run it. */
export class Scanner {
  readonly projection: Projection;
  private readonly timeReaders;
  private readonly computer: Computer | undefined;
  /** For each slot, its field's index among the projection's inputs; -1 if it is computed. */
  private readonly inputOfSlot: number[];
  private layout: Layout = JSON_LAYOUT;
  private readers: Readers;
  /** The spans of the record in hand, a row for each input. */
  private readonly found: Spans;

  constructor(private readonly contract: Contract) {
    const projection = (this.projection = new Projection(contract));
    const { inputs, names, slots, computed } = projection;
    this.timeReaders = timeColumnReaders(contract.events);
    if (computed.length > 0) this.computer = new Computer(contract, projection);
    this.inputOfSlot = Array.from({ length: slots }, (_, slot) => inputs.indexOf(names[slot]!));
    this.readers = readersOf(contract, this.layout, inputs);
    this.found = spansFor(inputs.length);
  }

  scan(batch: InputBatch): Scan {
    this.use(batch.layout);
    const { columns } = PackedRecords.of(batch.records);
    const { length } = columns;
    const { at } = this.projection;
    const buffer = new TextBuffer(columns.bytes);
    const inputs = this.projection.inputs.map(() => spansFor(length));
    const unreadable = this.readFields(columns, inputs, buffer);
    const fields = this.inputOfSlot.map((input) => inputs[input] ?? spansFor(length));
    const style = numberStyleOf(batch.layout, this.contract.events);
    const uncomputed =
      this.computer?.compute({ length, buffer, style, inputs, fields, unreadable }) ??
      NONE_UNCOMPUTED;
    if (at.partition >= 0) rejectLongPartitions(fields[at.partition]!, unreadable);
    const { ids, unidentified } = identify(this.projection, fields, buffer);
    this.rejectForAll(uncomputed, { fields, unreadable, unidentified });
    const { bytes } = buffer;
    const timesMs = this.timeReaders.time(bytes, fields[at.time]!);
    const arrivalsMs =
      at.arrival < 0
        ? (columns.stampsMs ?? new Float64Array(columns.length).fill(NaN))
        : this.timeReaders.arrival(bytes, fields[at.arrival]!);
    // Not a spread, which would give each scan a shape of its own.
    const { texts, positions, stampsMs, attributes, rejections } = columns;
    return {
      length,
      bytes,
      texts,
      positions,
      stampsMs,
      attributes,
      rejections,
      fields,
      uncomputed,
      ids,
      timesMs,
      arrivalsMs,
      unreadable,
      unidentified,
    };
  }

  private use(layout: Layout): void {
    if (!isSameLayout(layout, this.layout)) {
      this.readers = readersOf(this.contract, layout, this.projection.inputs);
    }
    this.layout = layout;
  }

  /** Every consumer uses the fields that `events` names. */
  private rejectForAll(
    uncomputed: Uncomputed,
    scan: Pick<Scan, 'fields' | 'unreadable' | 'unidentified'>,
  ) {
    const { at, idAt } = this.projection;
    for (const [row, faults] of uncomputed) {
      const requiredAt = this.projection.requiredOf(scan.fields, row);
      const ofTime = firstFault(faults, [at.time, at.arrival, at.partition]);
      const other = firstFault(faults, [...Object.values(at), ...idAt, ...requiredAt]);
      if (ofTime) scan.unreadable.set(row, ofTime);
      else if (other) scan.unidentified.set(row, other);
    }
  }

  private readFields(records: RecordColumns, fields: Spans[], buffer: TextBuffer) {
    const { found } = this;
    const { finder } = this.readers;
    const { length, bytes, texts } = records;
    const view = viewOf(bytes);
    const unreadable = new Map(records.rejections);
    for (let row = 0; row < length; row++) {
      if (records.rejections.size > 0 && records.rejections.has(row)) continue;
      if (byteLengthAt(texts, row) > MAX_RECORD_BYTES) unreadable.set(row, TOO_LARGE);
      else if (finder?.find(bytes, view, texts[2 * row]!, texts[2 * row + 1]!, found)) {
        for (let field = 0; field < fields.length; field++) {
          const start = found[2 * field]!;
          const end = found[2 * field + 1]!;
          if (start >= 0) setSpan(fields[field]!, row, start, end);
          else buffer.putToken(bytes, -start, end, fields[field]!, row);
        }
      } else {
        const rejection = this.readDeclined(records, row, fields, buffer);
        if (rejection) unreadable.set(row, rejection);
      }
    }
    // An unpacker has had the attributes with the record.
    for (const [row, attributes] of finder ? records.attributes : []) {
      if (unreadable.has(row)) continue;
      this.projection.inputs.forEach((name, field) => {
        const isNeeded = fields[field]![2 * row] === 0 && Object.hasOwn(attributes, name);
        if (isNeeded) buffer.put(attributes[name], fields[field]!, row);
      });
    }
    return unreadable;
  }

  private readDeclined(records: RecordColumns, row: number, fields: Spans[], buffer: TextBuffer) {
    const text = textAt(records.bytes, records.texts, row)!;
    const attributes = records.attributes.get(row);
    const values = this.readers.read(text === '' && attributes ? '{}' : text, attributes);
    if (!Array.isArray(values)) return values;
    values.forEach((value, field) => buffer.put(value, fields[field]!, row));
    return undefined;
  }
}

function rejectLongPartitions(partitions: Spans, unreadable: Map<number, Rejection>): void {
  for (let row = 0; 2 * row < partitions.length; row++) {
    if (byteLengthAt(partitions, row) <= MAX_KEY_BYTES) continue;
    unreadable.set(row, keyTooLong('partition'));
    setSpan(partitions, row, 0, 0);
  }
}
