import assert from 'node:assert/strict';
import { test } from 'node:test';
import { jsonLines } from '../support/cli.js';
import { folder } from '../support/folder.js';

/** One is counted, two twins are rejected, one is counted, and one comes too late. */
const EVENTS = [
  { id: 'a', t: 1, k: 'a', other: 'x', v: 1, note: 'n' },
  { id: 'b', t: 21, k: 'a', other: 'x', v: 10 },
  { id: 'c', t: 21, k: 'a', other: 'x', v: 10 },
  { id: 'd', t: 61, k: 'a', other: 'x', v: 100, note: 'n' },
  { id: 'e', t: 41, k: 'a', other: 'x', v: 1000, note: 'n' },
];

const optional = ({ events }) => delete events.required;
const rekeyed = (contract) => (optional(contract), (contract.consumers.main.key = 'other'));
const REPAIRS = {
  'dead letters': {},
  rejected: { rejected: true, mend: optional },
  file: { input: ['in'], mend: optional },
  'file under another key': { input: ['in'], mend: rekeyed },
};

const orders = (names) =>
  names.length === 0
    ? [[]]
    : names.flatMap((name) =>
        orders(names.filter((other) => other !== name)).map((rest) => [name, ...rest]),
      );

for (const id of ['id', undefined]) {
  test(`in any order, repairs count each event once ${id ? 'with' : 'without'} ids`, async (t) => {
    for (const order of orders(Object.keys(REPAIRS))) {
      const f = folder(t, { events: { id, required: ['note'] } });
      await f.finish([f.write('in', jsonLines(EVENTS))]);
      assert.equal(await f.total(), 101);
      for (const name of [...order, order[0]]) await f.repair(REPAIRS[name]);
      assert.equal(await f.total(), 1121, order.join(', '));
      await f.audit();
    }
  });
}

test('a mended repair leaves to the run a record that the run has yet to read', async (t) => {
  const f = folder(t, { events: { id: 'v' } });
  const event = (time, v) => jsonLines([{ t: time, earlier: time - 50, k: 'a', v }]);
  await f.read([f.write('a', event(51, 1) + event(101, 10))]);
  f.append('a', event(102, 100));
  const mend = ({ events }) => (events.time = 'earlier');
  assert.equal((await f.repair({ input: ['a'], mend })).counted, 0);
  await f.finish(['a']);
  await f.repair({ input: ['a'], mend });
  assert.equal(await f.total(), 111);
});
