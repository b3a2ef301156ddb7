import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'csv-parse/sync';
import { generate, STREAMS } from '../../dist/sources/index.js';
import { repair } from '../../dist/tools/index.js';
import { workspace } from '../support/cli.js';
import { audited, inputOf } from '../support/reports.js';
import { pick, runEvents } from '../support/run.js';
import { CASES, NEEDS_CASES } from './cases.js';

const FIELDS = {
  time: 'event_time',
  arrival: 'arrival_time',
  id: 'id',
  sequence: 'sequence',
  partition: 'partition',
};
/** For each stream, a time over which it sends some tens of events. */
const UNIT_MS = { checkout: 10_000, mobile: 60_000, market: 1000 };

/** One consumer for each window, lateness and delay. The last delay is the longest that any event took. */
function gridOf(unitMs, longestMs) {
  const delays = [0, unitMs, longestMs + 1];
  return [1, 5].flatMap((window) =>
    [0, 1, 4].map((lateness) =>
      delays.map((delayMs, step) => [
        `w${window}_l${lateness}_d${step}`,
        {
          key: 'key',
          window: `${window * unitMs}ms`,
          allowedLateness: `${lateness * unitMs}ms`,
          delay: `${delayMs}ms`,
          panes: lateness === 1 ? 'discarding' : 'accumulating',
          measures: { n: 'count', total: 'sum(value)' },
        },
      ]),
    ),
  );
}

for (const stream of STREAMS) {
  test(`the audit passes over the grid of ${stream} streams, and more delay only helps`, async () => {
    let tooLateSeen = 0;
    for (const [seed, disorder] of [1, 2, 3].flatMap((one) =>
      [0.25, 1, 4].map((level) => [one, level]),
    )) {
      const events = [...generate({ stream, seed, disorder, events: 300 })];
      const longestMs = Math.max(
        ...events.map((e) => Date.parse(e.arrival_time) - Date.parse(e.event_time)),
      );
      const grid = gridOf(UNIT_MS[stream], longestMs);
      const written = {
        events: FIELDS,
        watermark: { idleAfter: `${UNIT_MS[stream]}ms` },
        consumers: Object.fromEntries(grid.flat()),
      };
      const { store, show } = await runEvents(written, events);
      await audited(store, { input: inputOf(events) });

      const diverted = new Map(pick(await show('health'), 'consumer', 'diverted'));
      const onTime = new Map(
        (await show('panes'))
          .filter((row) => row.timing === 'ON_TIME')
          .map((row) => [`${row.consumer} ${row.key} ${row.window_start}`, row]),
      );
      for (const names of grid.map((delays) => delays.map(([name]) => name))) {
        const where = `seed ${seed}, disorder ${disorder}, ${names}`;
        const counts = names.map((name) => diverted.get(name));
        assert.deepEqual(
          counts,
          counts.toSorted((a, b) => b - a),
          where,
        );
        assert.equal(counts.at(-1), 0, where);
        tooLateSeen += counts[0];
        for (const { consumer, key, window_start, emitted_at } of onTime.values()) {
          const step = names.indexOf(consumer);
          if (step < 0 || step === names.length - 1) continue;
          assert.ok(
            onTime.get(`${names[step + 1]} ${key} ${window_start}`).emitted_at >= emitted_at,
            where,
          );
        }
      }
      const [[hastiest]] = grid[0];
      await repair(store, { consumer: hastiest });
      const { published } = await audited(store, { consumer: hastiest });
      assert.equal(published, new Set(events.map(({ id }) => id)).size);
      await store.close();
    }
    assert.ok(tooLateSeen > 0, 'the grid has no too-late event to test with');
  });
}

test(
  "the lab's first panes hold 70%, and a repair gives every window its batch count",
  NEEDS_CASES,
  (t) => {
    const { ok, write, show } = workspace(t);
    const expected = parse(readFileSync(join(CASES, 'lab/mobile-expected-windows.csv')), {
      columns: true,
      cast: true,
    });
    const input = ['--input', join(CASES, 'lab/mobile-events.csv')];
    write('c.json', {
      events: { time: 'event_ms', arrival: 'arrival_ms', id: 'id', timeFormat: 'millis' },
      consumers: { total: { window: '10m', delay: '12m', allowedLateness: '8m' } },
    });
    ok(['run', 'c.json', ...input]);
    const audit = () => JSON.parse(ok(['audit', ...input, '--format', 'json']).stdout).consumers[0];
    const before = audit();
    assert.equal(before.first_pane_completeness, 0.7);
    assert.deepEqual(
      pick(before.windows, 'exact', 'first_pane', 'revised', 'published', 'missing'),
      pick(expected, 'exact', 'first_pane', 'corrections', 'accepted', 'dropped'),
    );
    ok(['repair', '--consumer', 'total']);
    assert.deepEqual(pick(show('results'), 'count'), pick(expected, 'exact'));
    assert.equal(audit().reconciliation_error, 0);
  },
);

test('flights by local day pass the audit, before and after a repair', NEEDS_CASES, (t) => {
  const { ok, write, show } = workspace(t);
  const input = ['--input', join(CASES, 'flights/flights.csv')];
  write('c.json', {
    events: { time: 'scheduled_departure', arrival: 'actual_departure', partition: 'origin' },
    watermark: { idleAfter: '1h' },
    consumers: {
      days: { key: 'origin', window: '1d', timeZone: 'America/New_York' },
      hours: { window: '1h', allowedLateness: '30m' },
    },
  });
  ok(['run', 'c.json', ...input]);
  ok(['audit', ...input]);
  ok(['repair', '--consumer', 'hours']);
  ok(['audit', ...input]);
  const [{ counted, diverted }] = show('health', '--consumer', 'hours');
  assert.ok(diverted > 0);
  assert.equal(
    show('results', '--consumer', 'hours').reduce((sum, { count }) => sum + count, 0),
    counted + diverted,
  );
});
