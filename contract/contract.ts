import type { WindowSpec } from '../model/time/windows.js';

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
  /** `auto`, `iso`, `seconds`, `millis`, `micros`, `nanos` or a date pattern. */
  timeFormat: string;
  timeZone: string;
  maxFutureSkewMs: number;
  required: string[];
  redact: string[];
  /** The decimal mark of CSV files; absent means that their first rows decide. */
  decimal?: 'point' | 'comma';
}

export interface WatermarkPolicy {
  basis: 'event' | 'arrival';
  delayMs: number;
  /** Absent: a partition is never idle. */
  idleAfterMs?: number;
  whenAllIdle: 'hold' | 'advance';
  /** Partitions that hold the watermark from the start. */
  partitions: string[];
}

/** Fire after so many unreported events, or so long after the first of them. */
export type Firing = { events: number } | { afterMs: number };

export type PaneMode = 'accumulating' | 'discarding';

export type Measure =
  | { name: string; kind: 'count'; field?: undefined }
  | { name: string; kind: 'sum' | 'min' | 'max' | 'mean'; field: string };

interface ConsumerBase {
  name: string;
  /** Empty: one total, under the key "". */
  key: string[];
  /** An event passes when each field holds one of its values. */
  where: { field: string; values: string[] }[];
  watermark: WatermarkPolicy;
  allowedLatenessMs: number;
  tooLate: 'divert' | 'drop' | 'fail';
}

export interface WindowConsumer extends ConsumerBase {
  kind: 'window';
  window: WindowSpec;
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

export function isWindowed(consumer: Consumer): consumer is WindowConsumer {
  return consumer.kind === 'window';
}

/** The distinct fields that a consumer's measures read, in the order of an event's `values`. */
export function measuredFields(consumer: Consumer): string[] {
  if (!isWindowed(consumer)) return [];
  return [...new Set(consumer.measures.flatMap((measure) => measure.field ?? []))];
}

/** The distinct fields that a contract reads, in the order of an event's `fields`. */
export function fieldsOf(contract: Contract): string[] {
  const { time, arrival = time } = contract.events;
  return [...new Set([time, arrival, ...valueFieldsOf(contract)])];
}

/** The fields that a contract reads as something other than a time. */
export function valueFieldsOf({ events, consumers }: Contract): string[] {
  const names = [
    [events.partition, events.sequence, events.parent],
    events.id,
    events.required,
    ...consumers.map((consumer) => [
      ...consumer.key,
      ...consumer.where.map(({ field }) => field),
      ...measuredFields(consumer),
    ]),
  ];
  return [...new Set(names.flat().filter((name) => name !== undefined))];
}

/** A measure's columns. A mean also stores its parts, so that it can be merged. */
export function measureColumns({ name, kind }: Measure): string[] {
  return kind === 'mean' ? [name, `${name}_sum`, `${name}_count`] : [name];
}

/** Columns of the result tables and views, which a measure therefore cannot be called. */
export const RESERVED_COLUMNS = [
  ...['consumer', 'key', 'window_start', 'window_end', 'lineage_id', 'run_id', 'version'],
  ...['timing', 'status', 'mode', 'emitted_at', 'events_counted', 'repair_id', 'written_at'],
  ...['unrepaired', 'old_version', 'new_version', 'cause', 'cursor', 'visible_at'],
];
