import { byKind, hasResults } from '../../contract/contract.js';
import { isTooLate } from '../../model/fates.js';
import { formatDuration } from '../../model/time/duration.js';
import { formatTime } from '../../model/time/time-text.js';
import { isAmendment, storedRevision } from '../../store/measure-values.js';
import type { LedgerRow } from '../../store/store.js';
import type { CausalOrder, Witness } from '../causal/causal-order.js';
import type { Lineage } from '../history/lineage.js';
import type { RepairedEvent } from '../history/tables.js';
import { FINAL_CAVEAT, spanText } from './wording.js';

export const ARRIVAL_COLUMNS = [
  ...(['fate', 'route', 'run_id', 'source', 'position', 'key', 'event_time'] as const),
  ...(['arrival_time', 'partition', 'sequence', 'parent', 'measure_values'] as const),
  ...(['window_start', 'window_end', 'clock', 'watermark', 'held_by'] as const),
];
export const REPAIR_COLUMNS = [
  'repair_id',
  'origin',
  'outcome',
  'key',
  'window_start',
  'window_end',
] as const;

export type ArrivalFacts = Pick<LedgerRow, (typeof ARRIVAL_COLUMNS)[number]>;

/** One arrival of the event. A figure that the runner could not supply is null. */
export interface Arrival extends ArrivalFacts {
  /** How far the watermark was past the window's end. */
  late_by_ms: number | null;
  /** For a too-late arrival. */
  causal_order: CausalOrder | null;
  proven_by: Witness | null;
  /** Why it was rejected, or `amendment`. */
  reason: string | null;
}

export interface EventExplanation {
  consumer: string;
  id: string;
  found: boolean;
  /** Whether a published or waiting total includes it. */
  counted: boolean;
  arrivals: Arrival[];
  repairs: Pick<RepairedEvent, (typeof REPAIR_COLUMNS)[number]>[];
  /** The same in sentences. */
  story: string[];
}

export function cameTooLate(arrival: ArrivalFacts): boolean {
  return isTooLate(arrival.fate) && !isAmendment(arrival);
}

const RANGE_CAVEAT =
  'Only the windows in the range were searched. A window goes by when the event happened, not by when it arrived.';

export function eventStory(
  facts: Omit<EventExplanation, 'story'>,
  lineage: Lineage,
  /** `waits`: it has a dead letter that no repair has taken. */
  { hasRange, waits }: { hasRange: boolean; waits: boolean },
): string[] {
  const { consumer, arrivals, repairs, counted } = facts;
  const name = JSON.stringify(facts.id);
  if (!facts.found) {
    const hasIds = lineage.runs.some(({ contract }) => contract.events.id.length > 0);
    if (!hasIds)
      return ['The contract has no events.id, so no event has one. Ask with --key and --at.'];
    if (hasRange) return [`${consumer} has no record of ${name} in those windows.`, RANGE_CAVEAT];
    const lost = lineage.mayLackEntries ? ', the ledger does not reach back to it,' : '';
    return [
      `${consumer} has no record of ${name}. It has not arrived${lost} or its id could not be read: see show rejected.`,
    ];
  }
  const isRevised = lineage.hasRevisions;
  const isWaiting = waits && (isRevised || (!counted && repairs.length === 0));
  return [
    `${name} is ${counted ? 'counted' : 'not counted'} by ${consumer}.`,
    ...arrivals.flatMap((arrival) => arrivalStory(arrival, lineage)),
    ...repairs.map((one) => `The repair ${one.repair_id} ${repairText(one)}.`),
    ...(isWaiting && hasResults(lineage.consumer)
      ? [`To ${isRevised ? 'apply' : 'add'} it: latemark repair --consumer ${consumer}`]
      : []),
    ...(hasResults(lineage.consumer) && arrivals.some(cameTooLate) ? [FINAL_CAVEAT] : []),
    ...(hasRange ? [RANGE_CAVEAT] : []),
  ];
}

function repairText(repair: EventExplanation['repairs'][number]): string {
  const { origin, outcome, key, window_start, window_end } = repair;
  const span = spanText(window_start, window_end);
  if (outcome === 'counted') return `added it (${origin}) to ${span}`;
  if (outcome === 'removed')
    return `took an earlier revision out of the key ${JSON.stringify(key)}, ${span}`;
  if (outcome === 'superseded') return 'passed over a revision, since a higher one is known';
  if (outcome === 'deleted') return 'applied its deletion';
  if (outcome === 'filtered') return "took a revision that is outside the consumer's where";
  return 'found it already counted, and changed nothing';
}

function arrivalStory(arrival: Arrival, lineage: Lineage): string[] {
  const { event_time, arrival_time, clock, key, window_start, window_end } = arrival;
  const { watermark, held_by, proven_by } = arrival;
  const hasWindows = hasResults(lineage.consumer);
  const happened = event_time === null ? '' : `happened at ${formatTime(event_time)} and `;
  const when = clock === null ? '' : ` with the clock at ${formatTime(clock)}`;
  const arrived =
    arrival_time === null ? `arrived${when}` : `arrived at ${formatTime(arrival_time)}`;
  const lines = [`It ${happened}${arrived} (${arrival.source}:${arrival.position}).`];
  if (hasWindows && window_start !== null && window_end !== null) {
    lines.push(
      `  It belongs to the key ${JSON.stringify(key)}, ${spanText(window_start, window_end)}.`,
    );
  }
  if (key !== null) {
    const holder = held_by === null ? '' : `, held by the partition ${JSON.stringify(held_by)}`;
    const unknown = lineage.facts.get(arrival.run_id)?.isDirect
      ? 'had not started'
      : 'is unavailable on this runner';
    lines.push(
      `  The watermark ${watermark === null ? unknown : `was ${formatTime(watermark)}`}${holder}.`,
    );
  }
  const describe = byKind(lineage.consumer, {
    window: () => fateText,
    absence: () => absenceFateText,
  });
  lines.push(`  ${describe(arrival)}`);
  if (proven_by) {
    const how =
      proven_by.by === 'parent'
        ? 'names it as a parent'
        : `has the later sequence number ${proven_by.sequence}`;
    const who =
      proven_by.id === null
        ? 'a counted event'
        : `the counted event ${JSON.stringify(proven_by.id)}`;
    lines.push(`  Its causal order is proven: ${who} ${how}.`);
  } else if (arrival.causal_order)
    lines.push('  Its causal order is unknown: timestamps alone prove nothing.');
  return lines;
}

function absenceFateText(arrival: Arrival): string {
  if (arrival.fate === 'counted') return 'Counted as a sign of life from its key.';
  if (!isTooLate(arrival.fate)) return fateText(arrival);
  return `Too late to change any alert, so it was ${arrival.fate}.`;
}

function fateText({ fate, route, late_by_ms, reason, measure_values }: Arrival): string {
  if (isAmendment({ measure_values })) {
    return storedRevision(measure_values).isDeleted
      ? 'Diverted as an amendment: it deletes the id.'
      : 'Diverted as an amendment: the window had counted another revision of the id.';
  }
  const past =
    late_by_ms === null ? '' : ` The watermark was ${formatDuration(late_by_ms)} past its end.`;
  if (fate === 'rejected') return `Rejected: ${reason ?? 'see show rejected.'}`;
  if (fate === 'filtered') return "Filtered: it does not match the consumer's where.";
  if (fate === 'duplicate')
    return 'Duplicate: its id was already counted there, so nothing changed.';
  if (fate === 'dropped') return `Dropped: the window had expired.${past}`;
  if (fate === 'diverted') return `Diverted to the dead letter: the window had expired.${past}`;
  if (route === 'revision_window')
    return `Counted as a revision: the window had ended, within the allowed lateness.${past}`;
  return route === null
    ? 'Counted: the window had not expired.'
    : 'Counted on time: the window had not ended.';
}
