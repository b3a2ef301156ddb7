const QUOTE = 34;

/** The cells of one row. Undefined if a quoted cell is not closed, or text follows its quote. */
export function splitRow(text: string, delimiter: string): string[] | undefined {
  const cells: string[] = [];
  for (let start = 0; ;) {
    let end: number;
    while (text.charCodeAt(start) === 32) start++;
    if (text.charCodeAt(start) === QUOTE) {
      let close = text.indexOf('"', start + 1);
      while (close >= 0 && text.charCodeAt(close + 1) === QUOTE)
        close = text.indexOf('"', close + 2);
      if (close < 0) return undefined;
      for (end = close + 1; text.charCodeAt(end) === 32;) end++;
      if (end < text.length && text[end] !== delimiter) return undefined;
      cells.push(text.slice(start + 1, close).replaceAll('""', '"'));
    } else {
      end = text.indexOf(delimiter, start);
      if (end < 0) end = text.length;
      cells.push(text.slice(start, end).trim());
    }
    if (end >= text.length) return cells;
    start = end + 1;
  }
}

/** A header as people retype it: in another case, or with spaces for underscores. */
export function looseName(name: string): string {
  const lowerCase = name.normalize('NFC').trim().toLowerCase();
  return lowerCase.replace(/[\s_-]+/g, '_');
}

/** The column that a field names, or -1. */
export function columnIndex(columns: readonly string[], field: string): number {
  const exact = columns.indexOf(field);
  return exact >= 0 ? exact : columns.map(looseName).indexOf(looseName(field));
}
