import { columnIndex, splitRow } from '../csv/cells.js';
import type { CsvLayout, FieldValue, Layout, Rejection } from '../input.js';
import { fieldText, parseExactly } from '../json/fields.js';

/** The values of the wanted fields in one record, or why it cannot be read. */
export type FieldReader = (text: string) => FieldValue[] | Rejection;

/** Reads any record, or says what is wrong with it. The scanner is several times faster. */
export function fieldReader(layout: Layout, names: readonly string[]): FieldReader {
  return layout.format === 'csv' ? csvReader(layout, names) : jsonReader(names);
}

function jsonReader(names: readonly string[]): FieldReader {
  return (text) => {
    const parsed = parseExactly(text);
    return 'record' in parsed ? names.map((name) => fieldText(parsed.record, name)) : parsed;
  };
}

function csvReader({ columns, delimiter }: CsvLayout, names: readonly string[]): FieldReader {
  const indexes = names.map((name) => columnIndex(columns, name));
  return (text) => {
    const cells = splitRow(text, delimiter);
    if (!cells) return { reason: 'unreadable', message: 'The row has a quote that is not closed.' };
    if (cells.length !== columns.length) {
      // Either the row or the header may end in spare delimiters.
      const isPadded = ![...cells.slice(columns.length), ...columns.slice(cells.length)].join('');
      const message = `The row has ${cells.length} values, and the header ${columns.length}.`;
      if (!isPadded) return { reason: 'unreadable', message };
    }
    return indexes.map((index) => (index < 0 ? undefined : cells[index]));
  };
}
