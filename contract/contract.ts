import type { TooLatePolicy } from '../model/fates.js';
import type { PaneMode } from '../model/labels.js';
import { inputsOf, type Measure } from '../model/measures/measures.js';
import type { AdmissionRule } from '../model/time/admission.js';
import { silenceAdmission } from '../model/time/silence.js';
import type { WatermarkPolicy } from '../model/time/watermark-tracker.js';
import type { WindowSpec } from '../model/time/windows.js';
import { UsageError } from './errors.js';

/** A validated contract with its defaults filled in. It is plain JSON, so it can be stored. */
export interface Contract {
  events: EventFields;
  ledger: boolean;
  /** By time of writing; absent means for ever. */
  retention: { ledgerMs?: number; payloadsMs?: number };
  consumers: Consumer[];
}

export interface EventFields {
  time: string;
  arrival?: string;
  /** Empty when duplicates are not detected. */
  id: string[];
  partition?: string;
  sequence?: string;
  parent?: string;
  /** An id counts as its highest revision says. */
  revision?: string;
  /** An expression. An id whose highest revision satisfies it does not count. */
  deleted?: string;
  /** `auto`, `iso`, `seconds`, `millis`, `micros`, `nanos` or a date pattern. */
  timeFormat: string;
  timeZone: string;
  maxFutureSkewMs: number;
  required: string[];
  redact: string[];
  /** The decimal mark of CSV files; absent means that their first rows decide. */
  decimal?: 'point' | 'comma';
}

/** Fire after so many unreported events, or so long after the first of them. */
export type Firing = { events: number } | { afterMs: number };

interface ConsumerBase {
  name: string;
  /** Empty: one total, under the key "". */
  key: string[];
  /** An event passes when each field holds one of its values. */
  where: { field: string; values: string[] }[];
  watermark: WatermarkPolicy;
  allowedLatenessMs: number;
  tooLate: TooLatePolicy;
}

/** So many consecutive windows. `span` is their length as the contract writes it. */
export interface RollingSpan {
  span: string;
  windows: number;
}

export interface WindowConsumer extends ConsumerBase {
  kind: 'window';
  window: WindowSpec;
  rolling?: RollingSpan[];
  early?: Firing;
  late: Firing;
  sink?: 'keyed' | 'additive';
  mode: PaneMode;
  measures: Measure[];
}

export interface AbsenceConsumer extends ConsumerBase {
  kind: 'absence';
  gapMs: number;
}

export type Consumer = WindowConsumer | AbsenceConsumer;

type Cases<Result> = { [One in Consumer as One['kind']]: (consumer: One) => Result };

/** Tells consumers apart, so that a new kind does not compile until each caller has its case. */
export function byKind<Result>(consumer: Consumer, cases: Cases<Result>): Result {
  return (cases[consumer.kind] as (consumer: Consumer) => Result)(consumer);
}

/** Whether it publishes numbers, in tables and views of its own. */
export function hasResults(consumer: Consumer): consumer is WindowConsumer {
  return byKind(consumer, { window: () => true, absence: () => false });
}

/** Refuses, in the caller's words for its kind, a consumer that has no results. */
export function withResults(
  consumer: Consumer,
  refusals: Omit<Record<Consumer['kind'], string>, 'window'>,
) {
  if (hasResults(consumer)) return consumer;
  throw new UsageError(refusals[consumer.kind]);
}

export function measuresOf(consumer: Consumer): Measure[] {
  return hasResults(consumer) ? consumer.measures : [];
}

export function admissionRuleOf(consumer: Consumer): AdmissionRule {
  return byKind(consumer, {
    window: (own) => ({ ...own, removeDuplicates: true }),
    absence: silenceAdmission,
  });
}

/** How far the newest event must be past a window's end, or a silence's, to make it final. */
export function finalAfterMs({ watermark, allowedLatenessMs }: Consumer): number {
  return watermark.delayMs + allowedLatenessMs;
}

/** The distinct fields that a contract reads, in the order of an event's `fields`. */
export function fieldsOf(contract: Contract): string[] {
  const { time, arrival = time } = contract.events;
  return [...new Set([time, arrival, ...valueFieldsOf(contract)])];
}

/** The fields that a contract reads as something other than a time. */
function valueFieldsOf({ events, consumers }: Contract): string[] {
  const names = [
    [events.partition, events.sequence, events.parent, events.revision],
    events.id,
    events.required,
    ...consumers.map((consumer) => [
      ...consumer.key,
      ...consumer.where.map(({ field }) => field),
      ...inputsOf(measuresOf(consumer)).map(({ field }) => field),
    ]),
  ];
  return [...new Set(names.flat().filter((name) => name !== undefined))];
}

/** Columns of the result tables and views, which a measure therefore cannot be called. */
export const RESERVED_COLUMNS = [
  ...['consumer', 'key', 'window_start', 'window_end', 'lineage_id', 'run_id', 'version'],
  ...['timing', 'status', 'mode', 'emitted_at', 'events_counted', 'repair_id', 'written_at'],
  ...['unrepaired', 'old_version', 'new_version', 'cause', 'cursor', 'visible_at'],
];
