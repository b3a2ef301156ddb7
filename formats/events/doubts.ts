// What is doubtful about events that were accepted. It is counted as they are read, and told at the end.
import { hasResults, type Contract } from '../../contract/contract.js';
import { plural, quoted } from '../../model/text.js';
import { DAY_MS } from '../../model/time/duration.js';
import { offsetFinder } from '../../model/time/zone.js';
import { byteLengthAt } from '../spans.js';
import type { EventBatch } from './event.js';
import { operand } from './operand.js';
import type { EventParser } from './parser.js';

const WITHOUT_ID = 'without_id';
const UNSETTLED = 'in_repeated_hour';
const AT_MIDNIGHT = 'at_midnight';
const withoutPart = (index: number) => `without_id_part_${index}`;

/** By the name of its Beam counter. A doubt that never arose is absent. */
export type DoubtCounts = Readonly<Record<string, number>>;

/** Counts the doubts of the batch that `parser` has just read. */
export function doubtCounter(
  { events }: Contract,
  parser: EventParser,
  add: (name: string, count: number) => void,
) {
  const { idAt } = parser.projection;
  const offsetAt = events.timeZone === 'UTC' ? () => 0 : offsetFinder(events.timeZone);
  const isMidnight = (timeMs: number) =>
    timeMs % DAY_MS === 0 || (timeMs + offsetAt(timeMs)) % DAY_MS === 0;
  return ({ length, ids, fields, timesMs, rejections }: EventBatch): void => {
    if (parser.unsettledTimes > 0) add(UNSETTLED, parser.unsettledTimes);
    if (timesMs.every((timeMs, row) => rejections.has(row) || isMidnight(timeMs))) {
      if (length > rejections.size) add(AT_MIDNIGHT, length - rejections.size);
    }
    if (idAt.length === 0) return;
    for (let row = 0; row < length; row++) {
      if (ids[2 * row] !== 0 || rejections.has(row)) continue;
      add(WITHOUT_ID, 1);
      idAt.forEach((field, index) => {
        if (idAt.length > 1 && byteLengthAt(fields[field]!, row) === 0) add(withoutPart(index), 1);
      });
    }
  };
}

export function doubtWarnings(
  contract: Contract,
  counts: DoubtCounts,
  consumers: readonly { received: number; rejected: number }[],
): string[] {
  const accepted = Math.max(...consumers.map(({ received, rejected }) => received - rejected));
  const warnings = [
    missingIds(contract, counts),
    unsettledTimes(contract, counts[UNSETTLED]),
    accepted > 1 && (counts[AT_MIDNIGHT] ?? 0) >= accepted && bareDates(contract),
  ];
  return warnings.filter((warning) => typeof warning === 'string');
}

function missingIds({ events: { id } }: Contract, counts: DoubtCounts): string | undefined {
  if (!counts[WITHOUT_ID]) return undefined;
  const events = plural(counts[WITHOUT_ID], 'event');
  const empty = id.filter((_, index) => counts[withoutPart(index)]);
  if (empty.length === 0) {
    return `${events} had no id, as ${id.map(quoted).join(' or ')} is missing or empty, so a copy of one counts again. Give events.id a computed field that falls back on another with coalesce, or reject such events with events.required.`;
  }
  const [part] = empty as [string];
  const computed = JSON.stringify(`coalesce(${operand(part)}, '-')`);
  return `${events} lacked part of the id, as ${empty.map(quoted).join(' or ')} is missing or empty, so a copy of one counts again. Take that field out of events.id, or put a computed one in its place: fields: {id_part: ${computed}}.`;
}

function unsettledTimes({ events }: Contract, count = 0): string | undefined {
  if (count === 0) return undefined;
  const why =
    events.arrival === undefined
      ? 'Set events.arrival to a field in UTC or with an offset, which can show which it was'
      : `${quoted(events.arrival)} does not show which it was: it is over an hour later, or a local time too. Export the times in UTC`;
  return `${plural(count, 'event')} had a time in the hour that ${events.timeZone} repeats when its clocks go back, and went into the first of the two. ${why}, or have the times written with their offset.`;
}

function bareDates({ events, consumers }: Contract): string | undefined {
  const short = consumers.filter((one) => hasResults(one) && one.window.sizeMs < DAY_MS);
  if (short.length === 0) return undefined;
  return `${quoted(events.time)} holds dates with no time of day, so each day's events all went into one window of ${short.map(({ name }) => name).join(', ')}. Use window: 1d or, if another field has the time of day, join the two for events.time: fields: {at: "concat(Date, ' ', Time)"}.`;
}
