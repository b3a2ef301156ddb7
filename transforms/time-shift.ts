// A runner that owns the watermark cannot delay it. So a consumer's timestamps and windows are moved
// forward by its delay, and moved back for its rows. An element's own `timeMs` never changes.
import type { Summary } from '../model/measures/combiner.js';
import type { Admissible } from '../model/time/admission.js';
import type { Bounds, WindowSpec } from '../model/time/windows.js';
import { keyedCoder } from '../runners/coders.js';
import { defineFlatMap } from '../runners/dofn.js';
import type { KV } from '../runners/sdk.js';

/** The same windows, moved forward. */
export function shifted(window: WindowSpec, shiftMs: number): WindowSpec {
  return { ...window, offsetMs: (window.offsetMs ?? 0) + shiftMs };
}

type Keyed = KV<string, Admissible>;

/** Beam's WithTimestamps: stamps each element with its time plus the shift. */
export const assignTimestamps = defineFlatMap<number, Keyed, Keyed>(
  'AssignTimestamps',
  (shiftMs, { emit }) => ({ process: (one) => emit.main(one, one.value.timeMs + shiftMs) }),
  keyedCoder(),
);

export type WindowedSummary = KV<string, Summary> & { window: Bounds };

/** Gives each pane the bounds that its window had before the shift. */
export const shiftBack = defineFlatMap<number, KV<string, Summary>, WindowedSummary>(
  'ShiftBack',
  (shiftMs, context) => ({
    process({ key, value }) {
      const { startMs, endMs } = context.window();
      const window = { startMs: startMs - shiftMs, endMs: endMs - shiftMs };
      context.emit.main({ key, value, window });
    },
  }),
);
