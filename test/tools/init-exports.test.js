// What init makes of files in the shapes of real exports. Each proposal is run on its file.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { FileSource, LocalStore, parseContract, runLocally, showRows } from '../../dist/index.js';
import { batchesOf, bytesOf } from '../../dist/sources/index.js';
import { proposeContract } from '../../dist/tools/index.js';
import { workspace } from '../support/cli.js';

const START_MS = Date.UTC(2026, 6, 4, 12);
const rows = (make, count = 40) => Array.from({ length: count }, (_, i) => make(i));
const ms = (minutes) => START_MS + minutes * 60_000;
const iso = (minutes) => new Date(ms(minutes)).toISOString();
/** With no zone, on a clock that is some hours ahead of UTC. */
const local = (minutes, hours) =>
  iso(minutes + hours * 60)
    .slice(0, 19)
    .replace('T', ' ');
const csv = (header, make, count) => `${[header, ...rows(make, count)].join('\n')}\n`;
const base64 = (event) => Buffer.from(JSON.stringify(event)).toString('base64');

/**
 * `events` is part of the proposal's section, `says` matches its text, and `warns` its warnings.
 * Unless `run` differs, 40 events are counted, in windows from 12:00Z.
 */
const EXPORTS = {
  "an upload's id": {
    file: rows((i) => ({ at: iso(i), upload_batch_id: `b${i}` })),
    events: { id: [] },
    says: /# id: upload_batch_id .*an upload or a delivery/,
  },
  "a user's id that happens to be unique": {
    file: rows((i) => ({ at: iso(i), user_id: `u${i}` })),
    events: { id: [] },
    says: /# id: user_id .*many events/,
  },
  'an id that two items share at one time': {
    file: rows((i) => ({ at: iso(i >> 1), order_id: i >> 1, sku: `s${i}` })),
    events: { id: [] },
    says: /# id: order_id .*20 records.*"sku"/,
    warns: /"order_id" repeats with other values/,
  },
  "an order's numbered lines": {
    file: rows((i) => ({ at: iso(i >> 1), order_id: i >> 1, line_no: i % 2, sku: `s${i}` })),
    events: { id: ['order_id', 'line_no'] },
  },
  'amended orders': {
    file: rows((i) => ({ id: i % 30, created_at: iso(i % 30), updated_at: iso(i), amount: i })),
    events: { time: 'created_at', arrival: 'updated_at', id: [] },
    says: /# id: id .*\n {2}# revision: updated_at/,
    warns: /events\.revision to "updated_at"/,
    run: { total_amount: 780 },
  },
  'a queue that delivers twice, under new leases': {
    file: rows((i) => ({
      ackId: `lease${i}`,
      message: {
        data: base64({ order_id: i >> 1, sold: iso(i >> 1), paid: { amount: 2.5 } }),
        messageId: 9000 + i,
        publishTime: iso(i),
      },
    })),
    events: { time: 'sold', arrival: 'message.publishTime', id: ['order_id'] },
    says: /body: \{field: message.data, encoding: base64\}/,
    run: { count: 20, total_amount: 50 },
  },
  "a database's changes": {
    file: rows((i) => ({ after: { id: i % 30, at: iso(i % 30), total: i, version: i } })),
    says: /# id: after.id .*\n {2}# revision: after.version/,
    warns: /events\.revision/,
    sort: true,
  },
  'webhooks about older objects': {
    file: rows((i) => ({ data: { object: { created: iso((i >> 1) - 60) } }, created: iso(i) })),
    events: { time: 'created' },
  },
  'JSON in a cell': {
    file: csv(
      'offset,timestamp,value',
      (i) => `${i},${ms(i + 1)},"{""ts"":${ms(i)},""cost"":1.5}"`,
    ),
    events: { time: 'ts', arrival: 'timestamp', body: { field: 'value', encoding: 'json' } },
    run: { total_cost: 60 },
  },
  'a counter as large as a time': {
    file: rows((i) => ({ eth0: { rx: 1.5e9 + i * 4e4, bytes_received: 1.6e9 + i }, ts: ms(i) })),
    events: { time: 'ts', arrival: undefined },
    says: /^ {2}time: ts +# when it happened\n.*none found/m,
  },
  'a number that may be a time': {
    file: rows((i) => ({ x: ms(i) })),
    warns: /"x" holds numbers, and may be a counter.*2026-07-04T12:00/,
  },
  "an account's own date, and an expiry": {
    file: rows((i) => ({
      user: { created_at: iso(-9e4 - i * 777), born: '03/04/1990' },
      timestamp: iso(i),
      expires_at: iso(i + 60),
    })),
    events: { time: 'timestamp', arrival: undefined, timeFormat: 'auto' },
  },
  'two times with no telling names': {
    file: rows((i) => ({ y: iso(i + 2), x: iso(i - (i % 4 === 3 ? 2 : 0)) })),
    events: { time: 'x', arrival: 'y' },
  },
  "the day that a member's card was created": {
    file: rows((i) => ({ created_at: iso(-9e5 - ((i * 17) % 40) * 999), timestamp: iso(i) })),
    events: { time: 'timestamp' },
  },
  'an arrival that some records lack': {
    file: rows((i) => ({ at: iso(i), received: i % 10 ? iso(i + 1) : null })),
    events: { arrival: undefined },
    says: /# arrival: received .*some records lack it/,
  },
  'a date beside a time': {
    file: csv('at,Sale Date,Sale Time', (i) => `x,${local(i, 0).replace(' ', ',')}`),
    says: /event_at: "concat\(field\('Sale Date'\), ' ', field\('Sale Time'\)\)"/,
  },
  'two dates with their times, day first': {
    file: csv('time_sold;time_received;date_received;date_sold', (i) =>
      [`12:${10 + i}`, `12:${11 + i}`, '24.07.2026', '24.07.2026'].join(';'),
    ),
    events: { timeFormat: 'd.M.yyyy H:mm' },
    says: /at: "concat\(date_sold, ' ', time_sold\)"\n.*concat\(date_received, ' ', time_received/,
    run: { from: '2026-07-24T12:10' },
  },
  'a date beside a timestamp': {
    file: rows((i) => ({ event_date: '2026-07-04', timestamp: ms(i) })),
    events: { time: 'timestamp' },
  },
  ...Object.fromEntries(
    ['2026-07-04', '2026-07-04 00:00:00', '20260704', '4 Jul 2026', '2026-07-04T00:00Z'].map(
      (date) => [
        `only a date, as ${date}`,
        {
          file: csv('date,shop', () => `${date},a`),
          says: /window: 1d .*no time of day/,
          warns: /"date" holds dates with no time of day/,
          run: { from: '2026-07-04T00:00' },
        },
      ],
    ),
  ),
  'a time packed into digits': {
    file: csv('timestamp,shop', (i) => `${local(i, 0).replace(/\D/g, '')},a`),
    events: { timeFormat: 'yyyyMMddHHmmss' },
  },
  ...Object.fromEntries(
    Object.entries({ 'America/Chicago': -5, 'Asia/Kolkata': 5.5 }).map(([timeZone, hours]) => [
      `times local to ${timeZone}, beside arrivals in UTC`,
      {
        file: rows((i) => ({ sold_at: local(i, hours), received_at: iso(i + 0.1) })),
        events: { timeZone, arrival: 'received_at' },
        warns: new RegExp(`read as ${timeZone}`),
      },
    ]),
  ),
  'local times, and a field with their zone': {
    file: rows((i) => ({ at: local(i, 2), tz: 'Europe/Oslo' })),
    events: { timeZone: 'Europe/Oslo' },
    warns: /"tz" says so/,
  },
  'times in the zone of each shop': {
    file: rows((i) => ({ at: local(i, 0), tz: i % 2 ? 'Europe/Oslo' : 'Asia/Tokyo' })),
    warns: /read as UTC.*"concat\(at, ' ', tz\)"/,
  },
  'an abbreviation with several meanings': {
    file: rows((i) => ({ at: `${local(i, -5)} CDT` })),
    events: { timeZone: 'America/Chicago' },
    warns: /one meaning of CDT/,
  },
  'times with an offset, over weeks': {
    file: rows((i) => ({ at: `${local(i * 720, 9)}+09:00` })),
    says: /window: 1d\n +timeZone: Asia\/Tokyo/,
    run: { from: '2026-07-03T15:00' },
  },
  'times that name their zone': {
    file: rows((i) => ({ at: `${local(i, 2).replace(' ', 'T')}+02:00[Europe/Oslo]` })),
    says: /timeZone: Europe\/Oslo/,
  },
  'a basket of lines': {
    file: rows((i) => ({
      at: iso(i),
      tax: { amount: 1 },
      lines: rows(() => ({ price: 0.1, qty: 3 }), 2),
    })),
    run: { total_amount: 24 },
  },
  'revenue in a few late records': {
    file: rows(
      (i) => ({ at: iso(i / 60), ecommerce: i > 597 ? { purchase_revenue: 7 } : {} }),
      600,
    ),
    run: { count: 600, total_revenue: 14 },
  },
  'a price and a quantity, with decimal commas': {
    file: csv('at;Unit Price;Quantity', (i) => `${iso(i)};1.000,5;2`),
    events: { decimal: 'comma' },
    run: { total_amount: 80_040 },
  },
  'amounts with decimal commas, which are no times': {
    file: csv('amount;sold', (i) => `${i},5;${iso(i)}`),
    says: /time: sold +# when it happened\n/,
    run: { total_amount: 800 },
  },
  'amounts with a currency sign': {
    file: csv('at,amount', (i) => `${iso(i)},$12`),
    says: /# total_amount: sum\(amount\) .*"\$12" is not a number/,
  },
  'amounts that could be thousands': {
    file: csv('at;amount', (i) => `${iso(i)};1.250`),
    says: /# total_amount: sum\(amount\) .*events\.decimal/,
  },
  'several currencies': {
    file: rows((i) => ({
      at: iso(i),
      shop: `s${i % 3}`,
      amount: 1,
      currency: i % 2 ? 'EUR' : 'JPY',
    })),
    says: /key: \[shop, currency\]/,
  },
  'two columns of one name': {
    file: csv('at,id,id', (i) => `${iso(i)},${i},${i}`),
    events: { id: [] },
  },
  ...Object.fromEntries(
    Object.entries({
      'newest first': (i) => 39 - i,
      'in no order': (i) => (i * 17) % 40,
      'in order of shop': (i) => (i % 20) * 2 + Math.floor(i / 20),
    }).map(([order, dayOf]) => [
      `a month, ${order}`,
      {
        file: rows((i) => ({ at: iso(dayOf(i) * 1440) })),
        says: /# Give --sort.* delay: 0 .* allowedLateness: 0 /s,
        warns: /not in order of "at", so run it with --sort/,
        sort: true,
        run: { from: '2026-07-04T00:00' },
      },
    ]),
  ),
  'reports that really come weeks late': {
    file: rows((i) => ({ at: iso((i % 5 === 4 ? i - 19 : i) * 1440), received: iso(i * 1440) })),
    says: /delay: 0 +# answers at once.*allowedLateness: 30d/s,
    run: { from: '2026-06-19T00:00' },
  },
};

async function propose(t, file, hints) {
  const { dir, write } = workspace(t);
  const path = `${dir}/${write('sample', file)}`;
  return { path, ...(await proposeContract(batchesOf(bytesOf(path), path, {}), hints)) };
}

for (const [name, { file, events = {}, says = /./, warns = /^$/, sort, run }] of Object.entries(
  EXPORTS,
)) {
  test(`init on ${name}`, async (t) => {
    const { path, text, warnings } = await propose(t, file);
    const contract = parseContract(text);
    for (const key in events) assert.deepEqual(contract.events[key], events[key], text);
    assert.match(text, says);
    assert.match(warnings.join('\n'), warns);

    const store = new LocalStore(':memory:', 'create');
    await runLocally({ contract, store, source: new FileSource([path], contract, { sort }) });
    const results = await showRows(store, 'results');
    const { from, ...totals } = { from: '2026-07-04T12:00', count: 40, ...run };
    const firstMs = Math.min(...results.map((row) => row.window_start));
    assert.equal(new Date(firstMs).toISOString().slice(0, 16), from, text);
    for (const [measure, total] of Object.entries(totals)) {
      const sum = results.reduce((all, row) => all + Math.round(100 * Number(row[measure])), 0);
      assert.equal(sum / 100, total, `${measure} of\n${text}`);
    }
  });
}

test('init refuses a counter as the only time, and says where a list of events is', async (t) => {
  const refusal = (file, message) => assert.rejects(propose(t, file), { exitCode: 2, message });
  await refusal(
    rows((i) => ({ sent: 4e9 + i })),
    /"sent" .*may be a counter.*--time/,
  );
  await refusal(
    rows((i) => ({ bytes: 1.7e9 + i })),
    /No field holds times/,
  );
  await refusal({ Records: rows((i) => ({ at: iso(i) })) }, /the objects in "Records"/);
});

test("a spreadsheet's day numbers, named as the time, are told of", async (t) => {
  const { warnings } = await propose(t, 'day,shop\n46207.5,a\n46207.6,b\n', { time: 'day' });
  assert.match(warnings[0], /"46207.5", which are read as seconds since 1970/);
});

test('the patterns that init offers for dates in doubt both read the file', async (t) => {
  for (const time of ['02.03.2026 09:05', '2/3/26 9:05:09 PM', '02-03-2026']) {
    const file = `at,shop\n${time},a\n`;
    const { message } = await propose(t, file).catch((error) => error);
    const patterns = [...message.matchAll(/--time-format "(.*?)"/g)].map(([, one]) => one);
    assert.equal(new Set(patterns).size, 2);
    for (const timeFormat of patterns) await propose(t, file, { timeFormat });
  }
});
