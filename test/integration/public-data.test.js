// Published vectors and measured data, which are read where they lie.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { parse as parseCsv } from 'csv-parse/sync';
import { showRows } from '../../dist/index.js';
import { FATES, windowFinder } from '../../dist/model/index.js';
import { parseScenario, rehearse } from '../../dist/tools/index.js';
import { workspace } from '../support/cli.js';
import { pick } from '../support/run.js';
import { CASES, NEEDS_CASES } from './cases.js';

const json = (name) => JSON.parse(readFileSync(join(CASES, name), 'utf8'));
const csv = (name, delimiter = ',') =>
  parseCsv(readFileSync(join(CASES, name)), { columns: true, delimiter });

function firingOf(firing) {
  if (!firing) return undefined;
  if (firing === 'each_event') return { events: 1 };
  return firing.count ? { events: firing.count } : `${firing.after_first_event_in_pane}ms`;
}

function scenarioOf({ window_size, allowed_lateness, mode, trigger, steps }) {
  const main = {
    key: 'key',
    window: `${window_size}ms`,
    allowedLateness: `${allowed_lateness}ms`,
    panes: mode,
    earlyEvery: firingOf(trigger.early),
    lateEvery: firingOf(trigger.late),
    measures: { value: 'sum(value)' },
  };
  const contract = { events: { time: 'time', timeFormat: 'millis' }, consumers: { main } };
  const stepOf = ({ event, watermark, processing_time: clock }) =>
    event ? { event } : clock ? { clock } : { watermark: watermark === 'inf' ? 1e14 : watermark };
  return parseScenario(JSON.stringify({ contract, steps: steps.map(stepOf) }), 'vector');
}

describe('public data', NEEDS_CASES, () => {
  for (const file of ['beam-transcripts', 'streaming-book']) {
    const vectors = json(`vectors/${file}.json`).cases.filter(
      ({ trigger }) => trigger.on_time !== false,
    );
    for (const [vector, isExpanded] of vectors.flatMap((one) => [
      [one, false],
      [one, true],
    ])) {
      test(`${file}: ${vector.name}${isExpanded ? ', expanded' : ''}`, async () => {
        const { store } = await rehearse(scenarioOf(vector), { isExpanded });
        const rows = (await showRows(store, 'panes')).filter(({ timing }) => timing !== 'CLOSE');
        const paneOf = (row) => [
          row.key,
          row.window_start,
          row.window_end,
          Number(row.value),
          row.timing.toLowerCase(),
        ];
        const expected = vector.expected_panes.map(({ key, window, value, timing }) => [
          key,
          ...window,
          value,
          timing,
        ]);
        assert.deepEqual(rows.map(paneOf).sort(), expected.toSorted());
        vector.expected_panes.forEach(({ index }, at) => {
          const isIt = (row) =>
            String(paneOf(row)) === String(expected[at]) && row.version === index + 1;
          assert.ok(index === undefined || rows.some(isIt), `pane ${at} has another index`);
        });
        const late = pick(await showRows(store, 'late'), 'event_time').sort();
        assert.deepEqual(late, pick(vector.expected_late, 'time').sort());
      });
    }
  }

  test("Flink's window assignments", () => {
    for (const { time, size, offset, start } of json('vectors/flink-window-assignment.json')
      .cases) {
      assert.equal(windowFinder({ sizeMs: size, offsetMs: offset })(time).startMs, start);
    }
  });

  function run(t, file, contract) {
    const folder = workspace(t);
    folder.ok(['run', folder.write('contract.json', contract), '--input', join(CASES, file)]);
    const [health] = folder.show('health');
    assert.equal(
      FATES.reduce((sum, fate) => sum + health[fate], 0),
      health.received,
    );
    return { ...folder, health };
  }

  test("the lab's 190 events: 53 too late, 133 in first panes", (t) => {
    const { health, show } = run(t, 'lab/mobile-events.csv', {
      events: { time: 'event_ms', arrival: 'arrival_ms', id: 'id', timeFormat: 'millis' },
      watermark: { delay: '12m' },
      consumers: { all: { window: '10m', allowedLateness: '8m' } },
    });
    assert.deepEqual([health.received, health.diverted, health.late_accepted], [190, 53, 4]);
    const panes = show('panes').filter(({ timing }) => timing !== 'CLOSE');
    const onTime = panes.filter(({ timing }) => timing === 'ON_TIME');
    assert.equal(
      onTime.reduce((sum, { count }) => sum + count, 0),
      133,
    );
    assert.deepEqual(
      panes.map((row) => [
        Date.parse(row.window_start) / 60_000,
        row.timing.toLowerCase(),
        row.count,
      ]),
      json('lab/mobile-expected.json').panes.map(({ window, timing, count }) => [
        window[0],
        timing,
        count,
      ]),
    );
    const dropped = csv('lab/mobile-events.csv').filter((row) => /drop/.test(row.expected_status));
    assert.deepEqual(pick(show('late'), 'id').sort(), pick(dropped, 'id').sort());
  });

  /** Each window's total, with its dead letters, must be what a plain count of the file gives. */
  function assertAccounted({ show, health }, rows, windowOf) {
    const balance = new Map();
    const add = (name, count) => balance.set(name, (balance.get(name) ?? 0) + count);
    for (const row of rows) add(windowOf(row), -1);
    for (const row of [...show('results'), ...show('late')]) {
      add(`${row.key} ${Date.parse(row.window_start)}`, row.count ?? 1);
    }
    assert.deepEqual(
      [...balance].filter(([, count]) => count !== 0),
      [],
    );
    assert.equal(health.received, rows.length);
    assert.ok(health.diverted > 0 && health.late_accepted > 0);
  }

  test('the phones, as measured', (t) => {
    const [time, key] = ['S.Client.Detection.Time', 'S.Device.ID'];
    const result = run(t, 'ooo-mobile/d-1.csv', {
      events: { time, arrival: 'S.Message.received.time', sequence: 'S.Message.ID' },
      consumers: { phones: { key, window: '1s', allowedLateness: '500ms' } },
    });
    assertAccounted(
      result,
      csv('ooo-mobile/d-1.csv', ';'),
      (row) => `${row[key]} ${row[time] - (row[time] % 1000)}`,
    );
    assert.equal(result.health.behind_watermark, 1544);
  });

  test('the flights, with airports that fall silent at night', (t) => {
    const result = run(t, 'flights/flights.csv', {
      events: { time: 'scheduled_departure', arrival: 'actual_departure', partition: 'origin' },
      watermark: { delay: '30m', idleAfter: '1h' },
      consumers: {
        flights: {
          key: 'origin',
          window: '1h',
          allowedLateness: '1h',
          measures: { count: 'count', delay: 'mean(arr_delay)' },
        },
      },
    });
    const hourOf = (row) => Math.floor(Date.parse(row.scheduled_departure) / 3_600_000) * 3_600_000;
    assertAccounted(result, csv('flights/flights.csv'), (row) => `${row.origin} ${hourOf(row)}`);
    assert.ok(result.health.empty_measures > 0);
  });
});
