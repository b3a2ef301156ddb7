import { numericFieldsOf, type Contract } from '../../contract/contract.js';
import { messageOf } from '../../contract/errors.js';
import { shortened } from '../../model/text.js';
import { columnIndex } from '../csv/cells.js';
import { fieldReader } from './field-reader.js';
import { numberStyleOf, spelledAs } from '../numbers.js';
import { exceedsBytes, FILTERED, MAX_RECORD_BYTES } from '../input.js';
import type { FieldValue, Layout, Rejection } from '../input.js';
import { isObject, pathTo, valueAt } from '../json/fields.js';
import { decodeBody, unreadableBody } from '../unpacking/body.js';
import { parseEvent, textOf, type Event } from '../unpacking/exact-numbers.js';
import { transformOf, type Transform } from '../unpacking/transform.js';

type Attributes = Record<string, string> | undefined;

/** Whether a contract's fields are found only once a record is opened or transformed. */
export function needsUnpacking({ transform, events }: Contract): boolean {
  return transform !== undefined || events.body !== undefined;
}

/** Reads the records of one layout through `events.body` and `transform`. */
export class Unpacker {
  private readonly transform: Transform | undefined;
  private readonly readCells;
  private readonly numeric: ReadonlySet<string>;

  constructor(
    private readonly contract: Contract,
    private readonly layout: Layout,
  ) {
    this.transform = contract.transform && transformOf(contract.transform);
    this.readCells = layout.format === 'csv' && fieldReader(layout, layout.columns);
    this.numeric = new Set(numericFieldsOf(contract));
  }

  /** The objects in which a field is looked for, in turn. */
  open(text: string, attributes?: Attributes): Event[] | Rejection {
    const parsed = this.parse(text);
    if (!('record' in parsed)) return parsed;
    const envelope = attributes ? { ...attributes, ...parsed.record } : parsed.record;
    const layers = this.withBody(envelope);
    if (!this.transform || !Array.isArray(layers)) return layers;
    const [event] = layers;
    return this.transformed(event === envelope ? event : { ...envelope, ...event });
  }

  read(names: readonly string[], text: string, attributes?: Attributes): FieldValue[] | Rejection {
    const layers = this.open(text, attributes);
    if (!Array.isArray(layers)) return layers;
    // A transform's result may hold a cycle, an invalid date or a getter that throws.
    try {
      const values = names.map((name) => this.fieldIn(layers, name));
      const long = values.findIndex((value) => value && exceedsBytes(value, MAX_RECORD_BYTES));
      return long < 0 ? values : failure(`returned over 1 MiB in ${names[long]}.`);
    } catch (error) {
      return this.thrown('returned a value that cannot be read:', error);
    }
  }

  /** Undefined if the object has no such field. A CSV column matches as it does elsewhere. */
  pathIn(object: Event, name: string): string[] | undefined {
    const path = pathTo(object, name);
    if (path || this.layout.format !== 'csv') return path;
    const keys = Object.keys(object);
    const index = columnIndex(keys, name);
    return index < 0 ? undefined : [keys[index]!];
  }

  private valueIn(object: Event, name: string): unknown {
    const path = this.pathIn(object, name);
    return path && valueAt(object, path);
  }

  private fieldIn(layers: Event[], name: string): FieldValue {
    // The batch's amounts are all read with one decimal mark, so a true number must take it too.
    const spell = (number: string) =>
      this.numeric.has(name)
        ? spelledAs(numberStyleOf(this.layout, this.contract.events), number)
        : number;
    for (const layer of layers) {
      const text = textOf(this.valueIn(layer, name), spell);
      if (text !== undefined) return text;
    }
    return undefined;
  }

  private parse(text: string): { record: Event } | Rejection {
    if (this.layout.format === 'json' || !this.readCells) return parseEvent(text);
    const cells = this.readCells(text);
    if (!Array.isArray(cells)) return cells;
    return { record: Object.fromEntries(this.layout.columns.map((name, at) => [name, cells[at]])) };
  }

  /** An envelope with no body is read for its own fields. */
  private withBody(envelope: Event): Event[] | Rejection {
    const { body } = this.contract.events;
    const held = body && this.valueIn(envelope, body.field);
    if (!body || held === undefined || held === null || held === '') return [envelope];
    if (isObject(held)) return [held, envelope];
    const text = typeof held === 'string' ? held : '!';
    const parsed = parseEvent(decodeBody(text, body) ?? '');
    if ('record' in parsed) return [parsed.record, envelope];
    return parsed.reason === 'too_deep' ? parsed : unreadableBody(body, text);
  }

  private transformed(event: Event): Event[] | Rejection {
    const { transform } = this;
    let result: unknown;
    try {
      result = transform!(event);
    } catch (error) {
      return this.thrown('threw', error);
    }
    if (result === null) return FILTERED;
    if (result instanceof Promise) {
      result.catch(() => {});
      return failure('returned a promise. It must be synchronous.');
    }
    if (Object.prototype.toString.call(result) === '[object Object]') return [result as Event];
    const what = result === undefined ? 'nothing' : Array.isArray(result) ? 'a list' : 'no object';
    return failure(`returned ${what}. It must return one event, or null to filter it.`);
  }

  /** An error's text may quote the event. */
  private thrown(what: string, error: unknown): Rejection {
    const isTold = error instanceof Error || typeof error === 'string';
    if (this.contract.events.redact.length > 0 || !isTold) return failure(`${what} an error.`);
    return failure(`${what} ${JSON.stringify(shortened(messageOf(error), 200))}.`);
  }
}

function failure(problem: string): Rejection {
  return { reason: 'transform_failed', message: `The transform ${problem}` };
}
