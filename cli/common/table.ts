import stringWidth from 'string-width';
import { detached } from '../../model/text.js';
import { inert } from './terminal.js';

const MAX_CELL_LENGTH = 120;

const widthOf = (text: string) => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

/** A long cell's start, which does not keep the rest in memory. */
export function shortened(cell: string): string {
  if (cell.length <= MAX_CELL_LENGTH) return cell;
  return `${detached(cell.slice(0, MAX_CELL_LENGTH)).toWellFormed()}…`;
}

/** Lines of aligned columns, the header first. Every cell is made inert. */
export function tableLines(
  header: readonly string[],
  rows: readonly (readonly string[])[],
  isNumeric: (column: number) => boolean = () => false,
): string[] {
  const cells = [header, ...rows].map((row) => row.map((cell) => inert(shortened(cell))));
  const widths = header.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), 0),
  );
  const align = (cell: string, column: number) => {
    const padding = ' '.repeat(widths[column]! - widthOf(cell));
    return isNumeric(column) ? padding + cell : cell + padding;
  };
  return cells.map((row) => row.map(align).join('  ').trimEnd());
}
