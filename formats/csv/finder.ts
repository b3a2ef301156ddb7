import type { CsvLayout, FieldFinder, Scan } from '../input.js';
import { columnIndex } from './cells.js';

const QUOTE = 0x22;

/** Whether `trim` might remove it. */
const mayBeSpace = (unit: number) => unit <= 0x20 || unit === 0xa0 || unit >= 0x1680;

/** Finds the wanted cells of a row. It declines padding, doubled quotes and a wrong width. */
export class CsvFinder implements FieldFinder {
  private readonly delimiter: number;
  /** For each wanted field, its column or -1. */
  private readonly columns: number[];
  /** The start and end of each cell of the row in hand. */
  private readonly cells: Int32Array;

  constructor({ columns, delimiter }: CsvLayout, names: readonly string[]) {
    this.delimiter = delimiter.charCodeAt(0);
    this.columns = names.map((name) => columnIndex(columns, name));
    this.cells = new Int32Array(2 * columns.length);
  }

  find({ spans }: Scan, units: Uint16Array, start: number, end: number, row: number): boolean {
    if (!this.split(units, start, end)) return false;
    const { cells, columns } = this;
    for (let field = 0; field < columns.length; field++) {
      const column = columns[field]!;
      if (column < 0) continue;
      spans[row + 2 * field] = cells[2 * column]!;
      spans[row + 2 * field + 1] = cells[2 * column + 1]!;
    }
    return true;
  }

  private split(units: Uint16Array, at: number, end: number): boolean {
    const { cells, delimiter } = this;
    for (let cell = 0; cell < cells.length; cell += 2, at++) {
      if (at > end) return false;
      const isQuoted = units[at] === QUOTE;
      const start = isQuoted ? ++at : at;
      const closer = isQuoted ? QUOTE : delimiter;
      while (at < end && units[at] !== closer) at++;
      cells[cell] = start;
      cells[cell + 1] = at;
      if (isQuoted) {
        if (++at !== end && (at > end || units[at] !== delimiter)) return false;
      } else if (at > start && (mayBeSpace(units[start]!) || mayBeSpace(units[at - 1]!))) {
        return false;
      }
    }
    return at > end;
  }
}
