import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LocalStore, parseContract, runLocally, showRows } from '../../dist/index.js';
import { generate } from '../../dist/sources/index.js';
import { proposeContract, scriptedSource } from '../../dist/tools/index.js';
import { batchOf } from '../support/run.js';

async function proposed(records, hints) {
  const { text, warnings } = await proposeContract([batchOf(records).value], hints);
  return { text, warnings, contract: parseContract(text) };
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const minute = (index) => new Date(Date.UTC(2026, 0, 1, 0, index)).toISOString();

for (const stream of ['checkout', 'mobile', 'market']) {
  test(`the contract proposed for the ${stream} stream runs, and keeps its promises`, async () => {
    const events = [...generate({ stream, events: 2000, seed: 1, disorder: 1 })];
    const { contract, warnings } = await proposed(events);
    assert.deepEqual(warnings, []);
    assert.ok(contract.events.arrival && contract.events.id.length === 1);
    const store = new LocalStore(':memory:', 'create');
    await runLocally({ contract, store, source: scriptedSource([batchOf(events)]) });
    const [health] = await showRows(store, 'health');
    assert.equal(health.rejected, 0);
    assert.ok(health.diverted <= 20 && health.behind_watermark <= 200);
  });
}

test('an id that different events share is not proposed, since it would discard them', async () => {
  const records = times(50, (index) => ({ at: minute(index), order_id: Math.min(index, 48) }));
  assert.deepEqual((await proposed(records)).contract.events.id, []);
});

test('it finds nested fields, and does not take a date of birth for an arrival', async () => {
  const records = times(50, (index) => ({
    user: { born: '1990-05-01' },
    meta: { createdAt: minute(index) },
  }));
  const { events } = (await proposed(records)).contract;
  assert.deepEqual([events.time, events.arrival], ['meta.createdAt', undefined]);
});

test('the order of day and month is read from the dates, or else asked for', async () => {
  const days = (count) => times(count, (index) => ({ sold: `${index + 1}/04/2026 09:30` }));
  assert.equal((await proposed(days(20))).contract.events.timeFormat, 'd/M/yyyy H:mm');
  await assert.rejects(proposed(days(5)), { exitCode: 2, message: /--time-format/ });
  assert.match((await proposed(days(5), { timeFormat: 'M/d/yyyy HH:mm' })).text, /timeZone: UTC/);
});

test("a field's name stays text", async () => {
  const [time, key, amount] = ['at: #1\n\u009b', 'true', 'net (€) amount'];
  const records = times(40, (i) => ({ [time]: minute(i), [key]: 'ab'[i % 2], [amount]: i }));
  const { contract, text } = await proposed(records);
  const [{ key: keys, measures }] = contract.consumers;
  assert.deepEqual([contract.events.time, keys, measures[1].field], [time, [key], amount]);
  assert.ok(!text.includes('\u009b'));
});

test('a sample that is empty, has no time, or is out of order says so', async () => {
  await assert.rejects(proposed(['not JSON']), { exitCode: 2, message: /no readable record/ });
  await assert.rejects(proposed([{ a: 1, b: 'x' }]), { message: /"a", "b".*--time/ });
  await assert.rejects(proposed([{ at: minute(0) }], { time: 'ta' }), { message: /no field "ta"/ });
  const shuffled = times(20, (i) => ({ at: minute(i), received: minute(i + (i % 2) * 5) }));
  assert.match((await proposed(shuffled)).warnings[0], /not in order of "received"/);
});
