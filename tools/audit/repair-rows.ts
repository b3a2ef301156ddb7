import type { RepairedEvent } from '../history/tables.js';
import { auditedColumns } from './measures.js';
import type { RunRows } from './run-rows.js';
import { difference, Totals, type BatchEvent } from './totals.js';

/** A run's rows for a key and window, and the events that were its own before any repair. */
export interface RunShare {
  rows: RunRows;
  events: readonly BatchEvent[];
}

/** Replays the repairs of one key and window, and says where their rows give something else. */
export function repairProblems(
  runs: readonly RunShare[],
  repaired: readonly RepairedEvent[],
  nullIsZero: boolean,
): string[] {
  const steps = runs.flatMap((run) => [...replay(run, repaired)]);
  return steps.flatMap(({ rows: { measures }, published: { row, figures }, events }) => {
    const expected = new Totals(measures, events).figures(measures);
    const ofAllRuns = auditedColumns(measures).filter(({ rule }) => rule.isOfAllRuns);
    const together = steps.filter(({ published }) => published.row.repair_id === row.repair_id);
    if (ofAllRuns.length > 0 && together.length > 1) {
      const all = together.flatMap((step) => step.events);
      const whole = new Totals(measures, all).figures(measures);
      for (const { name } of ofAllRuns) expected.set(name, whole.get(name)!);
    }
    const problem = difference(figures, expected, nullIsZero);
    return problem ? `in version ${row.version}, ${problem}` : [];
  });
}

function* replay({ rows, events }: RunShare, repaired: readonly RepairedEvent[]) {
  for (const published of rows.repairs) {
    const own = repaired.filter(
      ({ repair_id, run_id }) =>
        repair_id === published.row.repair_id && run_id === rows.facts.runId,
    );
    const removed = new Set(own.flatMap(({ outcome, id }) => (outcome === 'removed' ? id : [])));
    events = [
      ...events.filter(({ id }) => id === null || !removed.has(id)),
      ...own.filter(({ outcome }) => outcome === 'counted'),
    ];
    yield { rows, published, events };
  }
}
