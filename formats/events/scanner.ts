import type { Contract } from '../../contract/contract.js';
import { arrivalParser, timeParser, type TimeParser } from '../../model/time/time-text.js';
import { CsvFinder } from '../csv/finder.js';
import { isSameLayout, JSON_LAYOUT } from '../input.js';
import type { FieldFinder, FieldValue, InputBatch, Layout, Scan } from '../input.js';
import { canonicalNumber } from '../json/fields.js';
import { JsonFinder } from '../json/finder.js';
import { IsoTimeReader } from './iso-time.js';
import { Projection } from './projection.js';

/** Finds a batch's fields and reads its times. It remembers no event, so any thread may run it. */
export class Scanner {
  private readonly names: string[];
  private readonly times: { field: number; iso: IsoTimeReader | undefined; parse: TimeParser }[];
  private layout: Layout = JSON_LAYOUT;
  private finder: FieldFinder;
  /** The text of the batch in hand: an array is read twice as fast as a string. */
  private units = new Uint16Array(0);
  private view = new DataView(this.units.buffer);

  constructor(contract: Contract) {
    const { timeFormat, timeZone } = contract.events;
    const { names, at } = new Projection(contract);
    this.names = names;
    this.finder = new JsonFinder(this.names);
    const isIso = timeFormat === 'auto' || timeFormat === 'iso';
    this.times = (at.arrival < 0 ? [at.time] : [at.time, at.arrival]).map((field, isArrival) => ({
      field,
      iso: isIso ? new IsoTimeReader() : undefined,
      parse: (isArrival ? arrivalParser : timeParser)(timeFormat, timeZone),
    }));
  }

  scan({ layout, records }: InputBatch): Scan {
    const finder = this.finderOf(layout);
    const width = 2 * this.names.length;
    const scan: Scan = {
      text: ['', ...records.map(({ text }) => text), ''].join('\0'),
      isFound: new Uint8Array(records.length),
      spans: new Int32Array(width * records.length),
      timesMs: new Float64Array(2 * records.length).fill(NaN),
    };
    const units = this.unitsOf(scan.text);
    for (let index = 0, start = 1; index < records.length; index++) {
      const end = start + records[index]!.text.length;
      if (finder.find(scan, units, start, end, width * index)) {
        scan.isFound[index] = 1;
        this.readTimes(scan, index, width * index);
      }
      start = end + 1;
    }
    return scan;
  }

  private readTimes(scan: Scan, record: number, row: number): void {
    const { spans, timesMs } = scan;
    for (let which = 0; which < this.times.length; which++) {
      const { field, iso, parse } = this.times[which]!;
      const span = row + 2 * field;
      const start = spans[span]!;
      if (start === 0) continue;
      const isoMs =
        iso && start > 0 ? iso.read(this.units, this.view, start, spans[span + 1]!) : NaN;
      timesMs[2 * record + which] = Number.isNaN(isoMs) ? parse(valueOf(scan, span)!) : isoMs;
    }
  }

  private finderOf(layout: Layout): FieldFinder {
    if (!isSameLayout(layout, this.layout)) {
      const { names } = this;
      this.finder = layout.format === 'csv' ? new CsvFinder(layout, names) : new JsonFinder(names);
    }
    this.layout = layout;
    return this.finder;
  }

  private unitsOf(text: string): Uint16Array {
    if (this.units.length < text.length) {
      this.units = new Uint16Array(2 * text.length);
      this.view = new DataView(this.units.buffer);
    }
    Buffer.from(this.units.buffer).write(text, 'utf16le');
    return this.units;
  }
}

/** A field of a record that was found. `span` is where its start stands in `scan.spans`. */
export function valueOf({ text, spans }: Scan, span: number): FieldValue {
  const start = spans[span]!;
  const end = spans[span + 1]!;
  if (start > 0) return text.slice(start, end);
  return start === 0 ? undefined : decoded(text.slice(-start, end));
}

function decoded(token: string): string {
  return token[0] === '"' ? (JSON.parse(token) as string).toWellFormed() : canonicalNumber(token);
}
