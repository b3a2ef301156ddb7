import type { Route } from '../../model/fates.js';
import type { Bounds, WindowSpec } from '../../model/time/windows.js';
import type { KV } from '../../runners/sdk.js';

/** What `admit` needs of an element. The rest must be plain data. */
export interface Admissible {
  key: string;
  timeMs: number;
  /** An element with no id is never a duplicate. */
  id?: string | null;
}

/** What became of one element. A figure that the runner cannot supply is null. */
export interface Verdict<T> {
  event: T;
  outcome: 'counted' | 'duplicate' | 'too_late';
  route: Route | null;
  window: Bounds;
  clockMs: number;
  watermarkMs: number | null;
  /** The partition that held the watermark. */
  heldBy: string | null;
}

export interface AdmitOptions {
  window: WindowSpec;
  /** Default: 0. */
  allowedLatenessMs?: number;
  /** Moves timestamps forward, which delays a watermark that the runner owns. Default: 0. */
  shiftMs?: number;
  /** Whether an id counts once for a key and window. Default: true. */
  removeDuplicates?: boolean;
  /**
   * Off the direct runner, how long after its expiry the runner remembers a window. An element
   * that is nearly that old by the wall clock is too late without asking. Default: 200 years.
   */
  horizonMs?: number;
  /**
   * Whether the input is a batch. Nothing in it is late, and a batch runner fires no early panes,
   * so it must not be asked. Default: false.
   */
  isBounded?: boolean;
}

export interface Admitted<T> {
  /** Keyed and stamped with their time. No grouping in the same windows will drop them. */
  admitted: KV<string, T>;
  /** The dead-letter output. */
  tooLate: Verdict<T>;
  /** One for every element, for a ledger. */
  verdicts: Verdict<T>;
}
