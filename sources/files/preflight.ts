import { fieldsOf, optionalFieldsOf, type Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { nearest } from '../../contract/suggest.js';
import { columnIndex, splitRow } from '../../formats/csv/cells.js';
import { textsIn } from '../../formats/events/single-events.js';
import { needsUnpacking, Unpacker } from '../../formats/events/unpacker.js';
import type { CsvLayout, InputBatch, InputRecord } from '../../formats/input.js';
import { parseExactly, pathTo } from '../../formats/json/fields.js';
import { quoted } from '../../model/text.js';
import { isAmbiguousDate } from '../../model/time/time-text.js';
import { hintFor, leavesOf } from './field-hints.js';

const FIELDS_LISTED = 40;
/** `20260302`, or a spreadsheet's day number such as `46083.38`. */
const DATE_AS_NUMBER = /^(?:20\d\d[01]\d[0-3]\d|4\d{4}(?:[.,]\d+)?)$/;

/** Finds what would spoil every event of a file: a field that it lacks, or ambiguous dates. */
export class Preflight {
  private missing: string[];
  private readonly optional: string[];
  private readonly found = new Set<string>();
  private sample: Record<string, unknown> | undefined;
  private hasCheckedDates = false;

  constructor(
    private readonly contract: Contract,
    private readonly name: string,
    private readonly warn?: (message: string) => void,
  ) {
    // Events that follow nothing have no parent, and a whole file may be of those.
    this.missing = fieldsOf({ ...contract, events: { ...contract.events, parent: undefined } });
    this.optional = optionalFieldsOf(contract);
  }

  /** Whether the file has now shown all that it must. */
  read(batch: InputBatch): boolean {
    if (needsUnpacking(this.contract)) this.readUnpacked(batch);
    else if (batch.layout.format === 'csv') this.readHeader(batch.layout, batch.records.at(0));
    else for (const { text } of batch.records) this.readJson(text);
    if (!this.hasCheckedDates && batch.records.length > 0) {
      this.checkDates(batch);
      this.checkRedacted(batch);
    }
    return this.missing.length === 0 && this.hasCheckedDates;
  }

  /** Names the fields that nothing read so far has had. Of those that may be absent, it only warns. */
  lack(): string | undefined {
    if (this.missing.length === 0 || this.found.size === 0) return undefined;
    const found = [...this.found];
    const used = fieldsOf(this.contract);
    const unused = found.filter((field) => columnIndex(used, field) < 0);
    const lacking = this.missing.filter(
      (field) => !this.optional.includes(field) || nearest(field, unused) !== undefined,
    );
    if (lacking.length === 0) {
      const names = this.missing.splice(0).map(quoted).join(' or ');
      this.warn?.(
        `${this.name} has no field ${names}, so the contract's expressions find it empty.`,
      );
      return undefined;
    }
    const hint = hintFor(lacking, this.sample ?? {});
    const names = lacking.map((field) => {
      const close = hint ? undefined : nearest(field, found);
      return `"${field}"${close === undefined ? '' : ` (is it ${quoted(close)}?)`}`;
    });
    const after = this.contract.transform ? ' After the transform, its' : ' Its';
    return `${this.name} has no field ${names.join(' or ')}, which the contract names.${after} fields are: ${found.slice(0, FIELDS_LISTED).join(', ')}.${hint}`;
  }

  private readHeader({ columns, delimiter }: CsvLayout, first: InputRecord | undefined): void {
    for (const field of this.missing) {
      const index = columnIndex(columns, field);
      if (index < 0 || columns.lastIndexOf(columns[index]!) === index) continue;
      throw new UsageError(`${this.name} has two columns named "${field}". Rename one.`);
    }
    this.missing = this.missing.filter((field) => columnIndex(columns, field) < 0);
    for (const column of columns) this.found.add(column);
    const cells = splitRow(first?.text ?? '', delimiter) ?? [];
    this.sample ??= Object.fromEntries(columns.map((column, at) => [column, cells[at]]));
    const lack = this.lack();
    if (lack) throw new UsageError(lack);
  }

  private readJson(text: string): void {
    const mayHave = (field: string) => text.includes(`${/\w*$/.exec(field)![0]}"`);
    const isOdd = (field: string) => /[^\w.]|\.\d+$/.test(field);
    if (this.found.size > 0 && !this.missing.some((one) => isOdd(one) || mayHave(one))) return;
    const parsed = parseExactly(text);
    if ('record' in parsed) this.see(parsed.record, pathTo);
  }

  private readUnpacked({ layout, records }: InputBatch): void {
    const unpacker = new Unpacker(this.contract, layout);
    for (const { text } of records) {
      if (this.missing.length === 0 && this.found.size > 0) return;
      const layers = unpacker.open(text);
      if (!Array.isArray(layers)) continue;
      for (const layer of layers) this.see(layer, (record, name) => unpacker.pathIn(record, name));
    }
  }

  private see(
    record: Record<string, unknown>,
    find: (record: Record<string, unknown>, name: string) => unknown,
  ): void {
    this.sample ??= record;
    this.missing = this.missing.filter((field) => !find(record, field));
    for (const [field] of leavesOf(record)) {
      if (this.found.size >= FIELDS_LISTED) return;
      this.found.add(field);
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

  private checkDates(batch: InputBatch): void {
    this.hasCheckedDates = true;
    const { time, arrival, timeFormat } = this.contract.events;
    if (timeFormat !== 'auto') return;
    const first = { ...batch, records: batch.records.slice(0, 100) };
    for (const field of arrival === undefined ? [time] : [time, arrival]) {
      const times = textsIn(first, this.contract, field);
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
