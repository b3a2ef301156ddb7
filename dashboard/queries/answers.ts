// What the server sends to the page. Times are milliseconds, and measures are their exact text.
import type { Consumer } from '../../contract/contract.js';
import type { Status } from '../../model/labels.js';
import type { ALERTS } from '../../store/alerts.js';
import type { LATE_EVENTS } from '../../store/late-views.js';
import type { RowOf } from '../../store/relation.js';
import type { REJECTED } from '../../store/tables.js';
import type { HEALTH, PARTITIONS } from '../../store/views.js';
import type { WindowPoint } from '../../tools/tune/window-sweep.js';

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
export interface Bar {
  window_start: number;
  window_end: number;
  /** For a rolling total, which ends with this window. */
  span_start?: number;
  value: string | null;
  status: Status;
  unrepaired: number;
}

export interface WindowValue extends Bar {
  keys: number;
  /** The keys that are `final` or `corrected`. */
  settled_keys: number;
  /** The highest version among the keys. */
  version: number;
}

export interface Results<One extends Bar = WindowValue> {
  windows: One[];
  /** Whether the measure can be added over keys, windows and jobs. If not, a null is unavailable. */
  merges: boolean;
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

export type Figures = RowOf<typeof HEALTH>;

export const PARTITION_COLUMNS = [
  ...(['partition', 'progress', 'lag_ms', 'state', 'holding_watermark'] as const),
  ...(['too_late', 'too_late_after_idle'] as const),
];

export interface Health {
  /** Those that have reported. The other members are about the consumer that was asked for. */
  consumers: Figures[];
  history: { clock: number; watermark_lag_ms: number | null; open_windows: number | null }[];
  partitions: Listing<Pick<RowOf<typeof PARTITIONS>, (typeof PARTITION_COLUMNS)[number]>>;
}

/** The first rows of `total` that match. */
export interface Listing<Row> {
  total: number;
  rows: Row[];
}

export const LATE_COLUMNS = [
  ...(['input_id', 'id', 'key', 'partition', 'event_time', 'arrival_time'] as const),
  ...([
    'window_end',
    'watermark',
    'held_by',
    'late_by_ms',
    'repaired',
    'reason',
    'payload',
  ] as const),
];
export type LateEvent = Pick<RowOf<typeof LATE_EVENTS>, (typeof LATE_COLUMNS)[number]>;

export type RejectedInput = Pick<
  RowOf<typeof REJECTED>,
  'input_id' | 'source' | 'position' | 'reason' | 'message' | 'payload'
>;

export interface Failure {
  error: string;
}

type AlertRow = RowOf<typeof ALERTS>;
export type AlertVersion = Pick<AlertRow, 'version' | 'state' | 'next_seen' | 'emitted_at'>;

export interface Alert
  extends AlertVersion, Pick<AlertRow, 'consumer' | 'key' | 'last_seen' | 'due'> {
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
export type LabPoint = WindowPoint;

export interface Lab {
  events: number;
  /** False if the ledger has events that were not replayed. */
  isWhole: boolean;
  hasArrivals: boolean;
  /** The setting that was tried, the contract's own, and the values that each slider offers. */
  setting: LabSetting;
  own: LabSetting;
  /** The contract's own window as it is written, since `1w` is not `7d`, nor `1mo` `31d`. */
  ownWindow: string;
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
