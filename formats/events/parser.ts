import type { Contract } from '../../contract/contract.js';
import {
  exceedsBytes,
  isSameLayout,
  JSON_LAYOUT,
  MAX_KEY_BYTES,
  MAX_RECORD_BYTES,
  TOO_LARGE,
} from '../input.js';
import type { FieldValue, InputBatch, Layout, Rejection, Scan } from '../input.js';
import type { ParsedEvent } from './event.js';
import { fieldReader, type FieldReader } from './field-reader.js';
import { keyTooLong, Projection } from './projection.js';
import { Scanner, valueOf } from './scanner.js';
import { EventTimes } from './times.js';

const NO_FIELDS: FieldValue[] = [];

/** Turns records into events. It never throws for a bad record. */
export class EventParser {
  readonly times: EventTimes;
  readonly projection: Projection;
  private readonly allAt: number[];
  private readonly scanner: Scanner;
  private layout: Layout = JSON_LAYOUT;
  private read: FieldReader;

  constructor(contract: Contract) {
    this.projection = new Projection(contract);
    this.allAt = [...this.projection.names.keys()];
    this.times = new EventTimes(contract.events);
    this.scanner = new Scanner(contract);
    this.read = fieldReader(this.layout, this.projection.names);
  }

  parse(batch: InputBatch, emit: (event: ParsedEvent) => void): void {
    const { source, layout, records, onlyFor, scan = this.scanner.scan(batch) } = batch;
    if (!isSameLayout(layout, this.layout)) this.read = fieldReader(layout, this.projection.names);
    this.layout = layout;
    this.times.begin(() => this.arrivalsIn(batch));
    for (let index = 0; index < records.length; index++) {
      const record = records[index]!;
      const event: ParsedEvent = {
        source,
        position: record.position,
        timeMs: null,
        arrivalMs: record.arrivalMs ?? null,
        id: null,
        partition: '',
        fields: NO_FIELDS,
        rejection: null,
        text: record.text,
        layout,
        attributes: record.attributes,
        onlyFor,
      };
      event.rejection = record.rejection ?? this.fill(event, scan, index);
      emit(event);
    }
  }

  private fill(event: ParsedEvent, scan: Scan, record: number): Rejection | null {
    const { text, attributes } = event;
    if (exceedsBytes(text, MAX_RECORD_BYTES)) {
      event.text = text.slice(0, MAX_KEY_BYTES).toWellFormed();
      return TOO_LARGE;
    }
    const isFound = scan.isFound[record] === 1;
    const hasTimes = isFound && this.times.takeScanned(event, scan, record);
    const fields = isFound
      ? this.scanned(scan, record, hasTimes ? this.projection.valuesAt : this.allAt)
      : this.read(attributes && text === '' ? '{}' : text);
    if (!Array.isArray(fields)) return fields;
    if (attributes) {
      this.projection.names.forEach((name, index) => {
        if (Object.hasOwn(attributes, name)) fields[index] ??= attributes[name];
      });
    }
    event.fields = fields;
    const { at } = this.projection;
    if (at.partition >= 0) {
      const partition = fields[at.partition] ?? '';
      if (exceedsBytes(partition, MAX_KEY_BYTES)) {
        event.timeMs = null;
        return keyTooLong('partition');
      }
      event.partition = partition;
    }
    if (hasTimes) return this.projection.identify(event);
    const arrival = at.arrival < 0 ? undefined : fields[at.arrival];
    return this.times.read(event, fields[at.time], arrival) ?? this.projection.identify(event);
  }

  /** Those that the source has not stamped. */
  private arrivalsIn({ records }: InputBatch): FieldValue[] {
    const unstamped = records.filter(({ arrivalMs }) => arrivalMs === undefined);
    const rows = unstamped.map(({ text }) => this.read(text));
    return rows.flatMap((fields) =>
      Array.isArray(fields) ? [fields[this.projection.at.arrival]] : [],
    );
  }

  private scanned(scan: Scan, record: number, wanted: readonly number[]): FieldValue[] {
    const { length } = this.projection.names;
    const fields = new Array<FieldValue>(length);
    for (let index = 0; index < wanted.length; index++) {
      const field = wanted[index]!;
      fields[field] = valueOf(scan, 2 * (length * record + field));
    }
    return fields;
  }
}

export function eventsIn(batch: InputBatch, contract: Contract): ParsedEvent[] {
  const events: ParsedEvent[] = [];
  new EventParser(contract).parse(batch, (event) => void (event.rejection ?? events.push(event)));
  return events;
}
