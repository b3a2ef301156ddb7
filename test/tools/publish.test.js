import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { batchesOf, bytesOf } from '../../dist/sources/index.js';
import { publish } from '../../dist/tools/index.js';
import { workspace } from '../support/cli.js';
import { contractOf, pick, runEvents } from '../support/run.js';

/** The messages that a file becomes. */
async function messagesOf(t, written, content, options) {
  const space = workspace(t);
  const contract = contractOf(written);
  const path = join(space.dir, space.write('events', content));
  const batches = batchesOf(bytesOf(path), path, { contract });
  const messages = [];
  const topic = { add: (message) => messages.push(message), flush() {} };
  await publish(batches, topic, { contract, attributes: [], warn: assert.fail, ...options });
  return messages;
}

test("a CSV file's numbers keep their values in messages, which show no decimal mark", async (t) => {
  const contract = {
    fields: { net: 'price * qty' },
    events: { time: 't' },
    consumers: { c: { window: '1m', measures: { total: 'sum(net)' } } },
  };
  for (const file of [
    't;Price;Qty\n1;1.234,50;2\n2;0,5;1.000\n3;1,125;8\n4;;1\n',
    't,Price,Qty\n1,"1,234.50",2\n2,0.5,"1,000"\n3,1.125,8\n4,,1\n',
  ]) {
    const events = (await messagesOf(t, contract, file)).map(({ data }) => JSON.parse(data));
    const { show } = await runEvents(contract, events);
    assert.equal(Number(pick(await show('results'), 'total')[0][0]), 2978);
  }
});

test('attributes and the pace may be computed, or in a body', async (t) => {
  const contract = {
    fields: { at: "concat(day, 'T', clock, 'Z')" },
    events: { time: 'at', body: { field: 'data', encoding: 'json' } },
    consumers: { c: { window: '1m' } },
  };
  const data = JSON.stringify({ day: '2026-03-02', clock: '10:00:00', till: 7 });
  const options = { attributes: ['at', 'till', 'site'], pace: { field: 'at', speed: 1 } };
  const messages = await messagesOf(
    t,
    contract,
    [{ data: 'broken' }, { data, site: 'a' }],
    options,
  );
  assert.deepEqual(pick(messages, 'attributes'), [
    [{}],
    [{ at: '2026-03-02T10:00:00Z', till: '7', site: 'a' }],
  ]);
});
