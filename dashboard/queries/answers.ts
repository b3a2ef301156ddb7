// What the server sends to the page. Times are milliseconds, and measures are their exact text.
import type { Consumer } from '../../contract/contract.js';
import type { Fate, Status } from '../../model/fates.js';

export interface Overview {
  store: string;
  refreshMs: number;
  consumers: ConsumerSummary[];
  /** Why the store cannot be read yet. */
  problem?: string;
}

export interface ConsumerSummary {
  definition: Consumer;
  /** `running`, `stopped` or `finished`, if the runner says. */
  state: string | null;
  watermarkMs: number | null;
  writtenAtMs: number | null;
}

/** One key's number for a window, or the total over its keys. */
export interface WindowValue {
  window_start: number;
  window_end: number;
  value: string | null;
  status: Status;
  keys: number;
  /** The keys that are `final` or `corrected`. */
  settled_keys: number;
  /** The highest version among the keys. */
  version: number;
  unrepaired: number;
}

export interface Results {
  windows: WindowValue[];
  hasEarlier: boolean;
  hasLater: boolean;
}

export interface KeyValue {
  key: string;
  value: string | null;
  status: Status;
  version: number;
  unrepaired: number;
}

export interface Version {
  run_id: string;
  version: number;
  timing: string;
  status: Status;
  emitted_at: number | null;
  /** A total or a delta, as the consumer's mode says. */
  value: string | null;
}

export interface WindowDetail {
  /** The largest, when there are many. */
  keys: KeyValue[];
  chosen?: KeyValue & { versions: Version[] };
}

export interface Explanation {
  /** The events that each version added, and the first of their ids. */
  steps: { run_id: string; version: number; added: number; ids: string[] }[];
  /** Null where the ledger does not cover the window. */
  duplicate: number | null;
  dropped: number | null;
  /** Sequence gaps that may belong to the window. Null if the ledger is too large to search. */
  gaps: string[] | null;
}

/** A row of the `health` view. */
export interface Figures extends Record<Fate | 'received', number> {
  consumer: string;
  late_accepted: number | null;
  first_answers: number;
  revisions: number;
  correction_rate: number | null;
  reconciliation_error: number | null;
  watermark: number | null;
  watermark_lag_ms: number | null;
  open_windows: number | null;
  peak_open_windows: number | null;
  state: string | null;
}

export interface Health {
  /** Those that have reported. The other members are about the consumer that was asked for. */
  consumers: Figures[];
  history: { clock: number; watermark_lag_ms: number | null; open_windows: number | null }[];
  partitions: Listing<{
    partition: string;
    progress: number | null;
    lag_ms: number | null;
    state: string;
    holding_watermark: boolean;
    too_late: number;
    too_late_after_idle: number;
  }>;
}

/** The first rows of `total` that match. */
export interface Listing<Row> {
  total: number;
  rows: Row[];
}

export interface LateEvent {
  input_id: string;
  id: string | null;
  key: string | null;
  partition: string | null;
  event_time: number | null;
  arrival_time: number | null;
  window_end: number | null;
  watermark: number | null;
  held_by: string | null;
  late_by_ms: number | null;
  repaired: boolean;
  payload: string | null;
}

export interface RejectedInput {
  input_id: string;
  source: string;
  position: string;
  reason: string;
  message: string;
  payload: string | null;
}

export interface Failure {
  error: string;
}

export interface AlertVersion {
  version: number;
  state: string;
  next_seen: number | null;
  emitted_at: number | null;
}

export interface Alert extends AlertVersion {
  consumer: string;
  key: string;
  last_seen: number;
  due: number;
  /** Oldest first. */
  history: AlertVersion[];
}

export interface LabSetting {
  delay: number;
  lateness: number;
  window: number;
}

export type LabFate = 'on_time' | 'revision' | 'too_late' | 'duplicate';

/** The figures of `latemark tune` for one delay. */
export interface LabPoint {
  delay_ms: number;
  too_late: number;
  late_accepted: number;
  first_pane_completeness: number | null;
  mean_latency_ms: number | null;
  peak_open_windows: number;
}

export interface Lab {
  events: number;
  /** False if the ledger has events that were not replayed. */
  isWhole: boolean;
  hasArrivals: boolean;
  /** The setting that was tried, the contract's own, and the values that each slider offers. */
  setting: LabSetting;
  own: LabSetting;
  stops: Record<keyof LabSetting, number[]>;
  point: LabPoint;
  frontier: LabPoint[];
  /** Consecutive events, few enough to draw. `part` counts from 0. */
  stretch: {
    part: number;
    parts: number;
    events: [clockMs: number, timeMs: number, watermarkMs: number | null, fate: LabFate][];
  };
}
