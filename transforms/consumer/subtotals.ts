import type { Firing, WindowConsumer } from '../../contract/contract.js';
import { Combiner } from '../../model/measures/combiner.js';
import { windowFinder } from '../../model/time/windows.js';
import { keyedCoder } from '../../runners/coders.js';
import { defineFlatMap } from '../../runners/dofn.js';
import { intoHeldWindows } from '../../runners/held-windows.js';
import type { KV, PCollection } from '../../runners/sdk.js';
import type { Windowing } from '../../runners/windows.js';
import type { Counted, Subtotal } from './combine.js';

type Measured = KV<string, Counted>;
type Held = Subtotal & { holdMs: number };

/** Bounds a worker's memory in a long bundle. */
const SUBTOTALS_HELD = 100_000;

const eventsOf = (firing?: Firing) => (firing && 'events' in firing ? firing.events : 1);

const sumInBundle = defineFlatMap<
  { consumer: WindowConsumer; shiftMs: number },
  Measured,
  KV<string, Held>
>(
  'SumInBundle',
  ({ consumer, shiftMs }, context) => {
    const combiner = new Combiner(consumer.measures);
    const find = windowFinder(consumer.window);
    // A trigger counts subtotals, so a key's events are kept apart until there are enough to fire it.
    const mostForKey = Math.max(eventsOf(consumer.early), eventsOf(consumer.late));
    const mostHeld = context.hasOneBundle ? 1 : SUBTOTALS_HELD;
    const byWindowEnd = new Map<number, Map<string, Held[]>>();
    let held = 0;
    const flush = () => {
      for (const [endMs, byKey] of byWindowEnd) {
        for (const [key, subtotals] of byKey) {
          for (const value of subtotals) context.emit.main({ key, value }, endMs + shiftMs - 1);
        }
      }
      byWindowEnd.clear();
      held = 0;
    };
    return {
      process({ key, value: event }) {
        const { endMs } = find(event.timeMs);
        const byKey = byWindowEnd.get(endMs) ?? new Map<string, Held[]>();
        const subtotals = byKey.get(key) ?? [];
        if (subtotals.length === 0) byWindowEnd.set(endMs, byKey.set(key, subtotals));
        if (subtotals.length < mostForKey) {
          subtotals.push({ summary: combiner.create(), holdMs: Infinity });
          held++;
        }
        const last = subtotals.at(-1)!;
        combiner.add(last.summary, event);
        last.holdMs = Math.min(last.holdMs, context.timestampMs());
        if (held >= mostHeld) flush();
      },
      finishBundle: flush,
    };
  },
  keyedCoder(),
);

/** Sums each bundle's events by key and window, so that a busy key sends its grouping few elements. */
export function subtotalsInWindows(
  admitted: PCollection<Measured>,
  consumer: WindowConsumer,
  shiftMs: number,
  windowing: Windowing,
): PCollection<KV<string, Subtotal>> {
  return admitted
    .apply(sumInBundle({ consumer, shiftMs }))
    .apply(intoHeldWindows<KV<string, Held>>('Window', windowing, keyedCoder()));
}
