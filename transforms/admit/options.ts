import type { Verdict } from '../../model/time/admission.js';
import type { WindowSpec } from '../../model/time/windows.js';
import type { KV } from '../../runners/sdk.js';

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
