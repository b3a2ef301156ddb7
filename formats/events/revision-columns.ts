import type { EventFields } from '../../contract/contract.js';
import { setDecimal, type DecimalColumn } from '../../model/decimal-column.js';
import { fitsNumeric, parseDecimal, type Decimal } from '../../model/decimal.js';
import { SET } from '../../model/revisions.js';
import { isBlank, quoted } from '../../model/text.js';
import { arrivalParser, isPattern, timeParser } from '../../model/time/time-text.js';
import { NO_CODE, withUsedNames, type Coded } from '../dictionary.js';
import { exceedsBytes, MAX_KEY_BYTES, type Rejection } from '../input.js';
import { textAt } from '../spans.js';
import { emptyColumn, type Wanted } from './measure-columns.js';
import type { Projection } from './projection.js';

export interface RevisionColumns {
  /** For each of REVISION_VALUES. */
  values: DecimalColumn[];
  /** The keys of the filtered inputs that have an id, and so may end an earlier revision. */
  passedOver: Coded;
}

const BELOW_MILLIS = /:\d\d[.,]\d{3}(\d{1,9})/;

/** Reads a revision as a number, or as a time with all its digits. Undefined if it is neither. */
function revisionParser({ timeFormat, timeZone }: EventFields) {
  const declared = isPattern(timeFormat) ? timeParser(timeFormat, timeZone) : () => NaN;
  const anyTime = arrivalParser(timeFormat, timeZone);
  return (text: string): Decimal | undefined => {
    const number = Number.isNaN(declared(text)) ? parseDecimal(text) : undefined;
    if (number !== undefined) return fitsNumeric(number) ? number : undefined;
    const timeMs = anyTime(text);
    if (Number.isNaN(timeMs)) return undefined;
    const billionths = (BELOW_MILLIS.exec(text)?.[1] ?? '').padEnd(9, '0');
    return parseDecimal(`${BigInt(timeMs) * BigInt(SET) + BigInt(billionths)}e-9`);
  };
}

/**
 * Reads a batch's revisions around `select`, which filters it and reads its measures. That step
 * never sees a deletion, since one often has little more than an id.
 */
export function revisionReader(fields: EventFields, projection: Projection) {
  const { at } = projection;
  const parse = revisionParser(fields);
  const invalid = (message: string): Rejection => ({ reason: 'invalid_revision', message });
  return ({ events, codes, rejections }: Wanted, names: readonly string[], select: () => void) => {
    const { bytes, length } = events;
    const given = codes.slice();
    const deletes = (row: number) => projection.isDeletion(events.fields, row);
    for (let row = 0; row < length; row++) if (deletes(row)) codes[row] = NO_CODE;
    select();

    const column = () => emptyColumn(length);
    const [numbers, deleted, filtered, amends] = [column(), column(), column(), column()];
    const passedOver = new Int32Array(length).fill(NO_CODE);
    for (let row = 0; row < length; row++) {
      if (given[row] === NO_CODE || rejections.has(row)) continue;
      const [isDeleted, hasId] = [deletes(row), events.ids[2 * row] !== 0];
      const isFiltered = !isDeleted && codes[row] === NO_CODE;
      const text = textAt(bytes, events.fields[at.revision]!, row)?.trim();
      const number = isBlank(text) ? null : parse(text);
      if (isFiltered && (number === undefined || !hasId)) continue;
      if (number === undefined) {
        rejections.set(row, invalid(`${fields.revision} ${quoted(text!)} is no number or time.`));
      } else if (isDeleted && !hasId) {
        rejections.set(row, invalid('It is a deletion, and has no id to say of what.'));
      } else {
        setDecimal(numbers, row, number);
        if (isDeleted) deleted.small[row] = SET;
        if (isFiltered) filtered.small[row] = SET;
        (isFiltered ? passedOver : codes)[row] = given[row]!;
        continue;
      }
      codes[row] = NO_CODE;
    }
    const storable = names.map((name) => (exceedsBytes(name, MAX_KEY_BYTES) ? '' : name));
    return {
      values: [numbers, deleted, filtered, amends],
      passedOver: withUsedNames({ codes: passedOver, names: storable }),
    } satisfies RevisionColumns;
  };
}
