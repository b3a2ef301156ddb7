import { fieldsOf, numericFieldsOf, type Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { columnIndex, splitRow } from '../csv/cells.js';
import { CsvSplitter } from '../csv/rows.js';
import { JSON_LAYOUT, type CsvLayout, type InputRecord, type Layout } from '../input.js';
import { JsonLineSplitter } from '../json/lines.js';
import { JsonValueSplitter } from '../json/values.js';
import type { Splitter } from '../lines.js';
import { refuseOtherText } from '../other-text.js';
import { decimalMarkOf } from '../numbers.js';
import { eventsIn } from './single-events.js';

const DELIMITERS = [',', ';', '\t', '|'];
const HEADER_WITHIN_LINES = 50;
const MAX_HEADER_LENGTH = 65_536;
/** In a CSV cell that spans lines, a quote comes before another quote or a delimiter. */
const JSON_LINE = new RegExp(String.raw`^\s*\{\s*"[^"${DELIMITERS.join('')}].*\}\s*$`, 's');

export interface SniffedFormat {
  layout: Layout;
  splitter: Splitter;
}

/**
 * The format that a file's first text shows, whatever its name. Undefined if more text must tell.
 * Without a contract, the header is the first row that is as wide as any.
 */
export function sniff(
  head: string,
  isAll: boolean,
  name: string,
  contract?: Contract,
): SniffedFormat | undefined {
  // A list on a line of its own, above an object, is only a bad first record of JSON Lines.
  if (/^\s*(\[\s*[{\]]|\{ *\n\s)/.test(head) && !/^\s*\[.*\] *\n\s*\{/.test(head)) {
    return { layout: JSON_LAYOUT, splitter: new JsonValueSplitter() };
  }
  const lines = head.split('\n');
  if (!isAll) lines.pop();
  const first = lines.slice(0, HEADER_WITHIN_LINES);
  const jsonLines = { layout: JSON_LAYOUT, splitter: new JsonLineSplitter() };
  if (head.startsWith('{"') || first.some((line) => JSON_LINE.test(line))) return jsonLines;

  const header = findHeader(first, contract);
  const isSure = isAll || lines.length >= HEADER_WITHIN_LINES;
  if (!isSure && !(header && contract && header.named === fieldsOf(contract).length))
    return undefined;
  if (!header?.named) refuseOtherText(first, name);
  const seemsJson = /^\s*[{[]/.test(head) || /\.(json|jsonl|ndjson)(\.gz)?$/i.test(name);
  if (
    !header ||
    (header.named === 0 && (seemsJson || (header.layout.columns.length < 2 && !isAll)))
  ) {
    return jsonLines;
  }
  const { layout, line } = header;
  if (contract) layout.decimal = decimalMark(layout, lines.slice(line), name, contract);
  const isEvent =
    contract &&
    ((row: InputRecord) => eventsIn({ source: name, layout, records: [row] }, contract).length > 0);
  return { layout, splitter: new CsvSplitter(layout, line, isEvent) };
}

function findHeader(lines: string[], contract?: Contract) {
  const fields = contract ? fieldsOf(contract) : [];
  const candidates = lines.flatMap((text, index) =>
    DELIMITERS.map((delimiter) => {
      const columns = (text.length <= MAX_HEADER_LENGTH && splitRow(text, delimiter)) || [];
      const layout: CsvLayout = { format: 'csv', delimiter, columns };
      const named = fields.filter((field) => columnIndex(columns, field) >= 0).length;
      return { layout, line: index + 1, named, width: columns.filter(Boolean).length };
    }),
  );
  const [best] = candidates.sort((a, b) => b.named - a.named || b.width - a.width);
  return best && best.width > 0 ? best : undefined;
}

function decimalMark(layout: CsvLayout, rows: string[], name: string, contract: Contract) {
  if (contract.events.decimal) return contract.events.decimal;
  const fields = numericFieldsOf(contract);
  const columns = fields.map((field) => columnIndex(layout.columns, field));
  const cells = rows
    .map((row) => splitRow(row, layout.delimiter) ?? [])
    .flatMap((row) => columns.map((column) => row[column] ?? ''));
  const { mark, doubtful } = decimalMarkOf(cells, layout.delimiter);
  if (doubtful === undefined) return mark;
  throw new UsageError(
    `${name}: ${doubtful} could be a decimal or a number of thousands. Set events.decimal to point or comma.`,
  );
}
