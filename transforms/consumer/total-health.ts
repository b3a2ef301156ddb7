import { keyedCoder } from '../../runners/coders.js';
import { defineFlatMap } from '../../runners/dofn.js';
import { transform, type Transform } from '../../runners/graph.js';
import { groupByKey, withName, type KV, type PCollection } from '../../runners/sdk.js';
import { COUNTS } from '../../store/tables.js';
import type { CountName, HealthRow } from './counters.js';

const byRun = defineFlatMap<null, HealthRow, KV<string, HealthRow>>(
  'ByRun',
  (_, { emit }) => ({ process: (row) => emit.main({ key: row.run_id, value: row }) }),
  keyedCoder(),
);

const addUp = defineFlatMap<null, KV<string, Iterable<HealthRow>>, HealthRow>(
  'AddUp',
  (_, { emit }) => ({
    process({ key: runId, value: [first, ...others] }) {
      const total = { ...first!, reporter: runId };
      for (const name of Object.keys(COUNTS) as CountName[]) {
        for (const { [name]: count } of others) if (count) total[name] = (total[name] ?? 0) + count;
      }
      emit.main(total);
    },
  }),
);

/**
 * Adds a bounded run's counts into one sample. A batch runner may compute a whole stage again after
 * some of its samples were written, and the view would add both; of one sample it drops the copy.
 */
export function totalHealth(): Transform<PCollection<HealthRow>, PCollection<HealthRow>> {
  return transform('TotalHealth', (samples) =>
    samples
      .apply(byRun(null))
      .apply(withName('Group', groupByKey<string, HealthRow>()))
      .apply(addUp(null)),
  );
}
