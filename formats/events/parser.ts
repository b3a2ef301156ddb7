import { fieldsOf, valueFieldsOf, type Contract } from '../../contract/contract.js';
import {
  exceedsBytes,
  isSameLayout,
  JSON_LAYOUT,
  MAX_KEY_BYTES,
  MAX_RECORD_BYTES,
  TOO_LARGE,
} from '../input.js';
import type { InputBatch, Layout, Rejection, Scan } from '../input.js';
import { isBlank, joinedText, type FieldValue, type ParsedEvent } from './event.js';
import { fieldReader, type FieldReader } from './field-reader.js';
import { valueOf } from './scan.js';
import { Scanner } from './scanner.js';
import { EventTimes } from './times.js';

const NO_FIELDS: FieldValue[] = [];

export function keyTooLong(what: string): Rejection {
  return { reason: 'key_too_long', message: `The ${what} is over the limit of 1 KiB.` };
}

/** Turns records into events. It never throws for a bad record. */
export class EventParser {
  readonly times: EventTimes;
  private readonly names: string[];
  private readonly at: { time: number; arrival: number; partition: number };
  private readonly allAt: number[];
  private readonly valuesAt: number[];
  private readonly idAt: number[];
  private readonly requiredAt: number[];
  private readonly scanner: Scanner;
  private layout: Layout = JSON_LAYOUT;
  private read: FieldReader;

  constructor(contract: Contract) {
    const { time, arrival, partition, id, required } = contract.events;
    this.names = fieldsOf(contract);
    const at = (name?: string) => (name === undefined ? -1 : this.names.indexOf(name));
    this.at = { time: at(time), arrival: at(arrival), partition: at(partition) };
    this.allAt = this.names.map(at);
    this.valuesAt = valueFieldsOf(contract).map(at);
    this.idAt = id.map(at);
    this.requiredAt = required.map(at);
    this.times = new EventTimes(contract.events);
    this.scanner = new Scanner(contract);
    this.read = fieldReader(this.layout, this.names);
  }

  parse(batch: InputBatch, emit: (event: ParsedEvent) => void): void {
    const { source, layout, records, onlyFor, scan = this.scanner.scan(batch) } = batch;
    if (!isSameLayout(layout, this.layout)) this.read = fieldReader(layout, this.names);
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
      ? this.scanned(scan, record, hasTimes ? this.valuesAt : this.allAt)
      : this.read(attributes && text === '' ? '{}' : text);
    if (!Array.isArray(fields)) return fields;
    if (attributes) {
      this.names.forEach((name, index) => {
        if (Object.hasOwn(attributes, name)) fields[index] ??= attributes[name];
      });
    }
    event.fields = fields;
    const { at } = this;
    if (at.partition >= 0) {
      const partition = fields[at.partition] ?? '';
      if (exceedsBytes(partition, MAX_KEY_BYTES)) {
        event.timeMs = null;
        return keyTooLong('partition');
      }
      event.partition = partition;
    }
    if (hasTimes) return this.identify(event, fields);
    const arrival = at.arrival < 0 ? undefined : fields[at.arrival];
    return this.times.read(event, fields[at.time], arrival) ?? this.identify(event, fields);
  }

  /** Those that the source has not stamped. */
  private arrivalsIn({ records }: InputBatch): FieldValue[] {
    const unstamped = records.filter(({ arrivalMs }) => arrivalMs === undefined);
    const rows = unstamped.map(({ text }) => this.read(text));
    return rows.flatMap((fields) => (Array.isArray(fields) ? [fields[this.at.arrival]] : []));
  }

  private scanned(scan: Scan, record: number, wanted: readonly number[]): FieldValue[] {
    const { length } = this.names;
    const fields = new Array<FieldValue>(length);
    for (let index = 0; index < wanted.length; index++) {
      const field = wanted[index]!;
      fields[field] = valueOf(scan, 2 * (length * record + field));
    }
    return fields;
  }

  private identify(event: ParsedEvent, fields: FieldValue[]): Rejection | null {
    // An id with a part missing would make different events look like copies.
    let hasId = this.idAt.length > 0;
    for (const index of this.idAt) hasId &&= Boolean(fields[index]);
    // A lone NA or NULL is an export's empty cell. As a part of an id it may be a region's code.
    if (this.idAt.length === 1) hasId &&= !isBlank(fields[this.idAt[0]!]);
    if (hasId) {
      const id = joinedText(fields, this.idAt);
      if (exceedsBytes(id, MAX_KEY_BYTES)) return keyTooLong('id');
      event.id = id;
    }
    for (const index of this.requiredAt) {
      if (!isBlank(fields[index])) continue;
      const message = `${this.names[index]} is required, and is missing or empty.`;
      return { reason: 'missing_field', message };
    }
    return null;
  }
}
