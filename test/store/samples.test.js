import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyRetention } from '../../dist/store/index.js';
import { runEvents } from '../support/run.js';

test('day-old health samples are thinned, and the views read the same', async () => {
  const written = {
    events: { time: 't', timeFormat: 'millis' },
    consumers: { a: { window: '1s' } },
  };
  const { store, contract, show } = await runEvents(written, [{ t: 1 }], { keepOpen: true });
  await runEvents(written, [{ t: 2 }], { store, firstPosition: 2 });
  const samples = () => store.database.prepare('SELECT sample FROM health_samples').pluck().all();
  const before = [await show('health'), await show('partitions')];
  assert.deepEqual(samples(), [1, 2, 3, 4]);
  applyRetention(store.writer, contract, Date.now() + 25 * 3_600_000);
  store.writer.commit();
  assert.deepEqual(samples(), [4]);
  assert.deepEqual([await show('health'), await show('partitions')], before);
});
