import { fieldsOf, type Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { nearest } from '../../contract/suggest.js';
import { columnIndex } from '../../formats/csv/cells.js';
import { fieldReader } from '../../formats/events/field-reader.js';
import type { InputBatch } from '../../formats/input.js';
import { isObject, parseExactly, pathTo } from '../../formats/json/fields.js';
import { quoted } from '../../model/text.js';
import { isAmbiguousDate } from '../../model/time/time-text.js';

const FIELDS_LISTED = 40;
/** `20260302`, or a spreadsheet's day number such as `46083.38`. */
const DATE_AS_NUMBER = /^(?:20\d\d[01]\d[0-3]\d|4\d{4}(?:[.,]\d+)?)$/;

/** Finds what would spoil every event of a file: a field that it lacks, or ambiguous dates. */
export class Preflight {
  private missing: string[];
  private readonly found = new Set<string>();
  private hasCheckedDates = false;

  constructor(
    private readonly contract: Contract,
    private readonly name: string,
    private readonly warn?: (message: string) => void,
  ) {
    // Events that follow nothing have no parent, and a whole file may be of those.
    this.missing = fieldsOf({ ...contract, events: { ...contract.events, parent: undefined } });
  }

  /** Whether the file has now shown all that it must. */
  read(batch: InputBatch): boolean {
    if (batch.layout.format === 'csv') this.readHeader(batch.layout.columns);
    else for (const { text } of batch.records) this.readJson(text);
    if (!this.hasCheckedDates && batch.records.length > 0) {
      this.checkDates(batch);
      this.checkRedacted(batch);
    }
    return this.missing.length === 0 && this.hasCheckedDates;
  }

  /** Names the fields that nothing read so far has had. */
  lack(): string | undefined {
    if (this.missing.length === 0 || this.found.size === 0) return undefined;
    const found = [...this.found];
    const names = this.missing.map((field) => {
      const close = nearest(field, found);
      return `"${field}"${close === undefined ? '' : ` (is it ${quoted(close)}?)`}`;
    });
    return `${this.name} has no field ${names.join(' or ')}, which the contract names. Its fields are: ${found.slice(0, FIELDS_LISTED).join(', ')}.`;
  }

  private readHeader(columns: string[]): void {
    for (const field of this.missing) {
      const index = columnIndex(columns, field);
      if (index < 0 || columns.lastIndexOf(columns[index]!) === index) continue;
      throw new UsageError(`${this.name} has two columns named "${field}". Rename one.`);
    }
    this.missing = this.missing.filter((field) => columnIndex(columns, field) < 0);
    for (const column of columns) this.found.add(column);
    const lack = this.lack();
    if (lack) throw new UsageError(lack);
  }

  private readJson(text: string): void {
    const mayHave = (field: string) => /\W/.test(field) || text.includes(`"${field}"`);
    if (this.found.size > 0 && !this.missing.some(mayHave)) return;
    const parsed = parseExactly(text);
    if (!('record' in parsed)) return;
    this.missing = this.missing.filter((field) => !pathTo(parsed.record, field));
    this.list(parsed.record, '');
  }

  private list(record: Record<string, unknown>, prefix: string): void {
    for (const [key, value] of Object.entries(record)) {
      if (isObject(value)) this.list(value, `${prefix}${key}.`);
      else if (this.found.size < FIELDS_LISTED) this.found.add(prefix + key);
    }
  }

  /** A file need not have a redacted field, but one that is nearly there would be stored. */
  private checkRedacted({ layout }: InputBatch): void {
    const used = fieldsOf(this.contract);
    const found = [...this.found].filter((field) => columnIndex(used, field) < 0);
    for (const name of this.contract.events.redact) {
      const isOnPath = (field: string) =>
        `${field}.`.startsWith(`${name}.`) || name.startsWith(`${field}.`);
      if (layout.format === 'csv' ? columnIndex(found, name) >= 0 : found.some(isOnPath)) continue;
      const close = nearest(
        name,
        found.filter((field) => !this.contract.events.redact.includes(field)),
      );
      if (close === undefined) continue;
      this.warn?.(
        `${this.name}: events.redact names "${name}", but the field here is ${quoted(close)}, which is not redacted.`,
      );
    }
  }

  private checkDates({ layout, records }: InputBatch): void {
    this.hasCheckedDates = true;
    const { time, arrival, timeFormat } = this.contract.events;
    if (timeFormat !== 'auto') return;
    for (const field of arrival === undefined ? [time] : [time, arrival]) {
      const read = fieldReader(layout, [field]);
      const values = records.slice(0, 100).map(({ text }) => read(text));
      const times = values.flatMap((fields) => (Array.isArray(fields) && fields[0]) || []);
      if (times.length > 0 && times.every((text) => DATE_AS_NUMBER.test(text))) {
        this.warn?.(
          `${this.name}: ${field} ${quoted(times[0]!)} is read as seconds since 1970. If it is a date, set events.timeFormat (such as yyyyMMdd), or export a spreadsheet's dates as text.`,
        );
      }
      const ambiguous = times.filter(isAmbiguousDate);
      if (ambiguous.length * 2 <= times.length) continue;
      throw new UsageError(
        `${this.name}: ${field} ${quoted(ambiguous[0]!)} could be day first or month first. Set events.timeFormat to its pattern, such as "dd/MM/yyyy HH:mm" or "M/d/yyyy h:mm:ss a".`,
      );
    }
  }
}
