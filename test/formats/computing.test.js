import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { LocalStore } from '../../dist/index.js';
import { workspace } from '../support/cli.js';
import { folder } from '../support/folder.js';
import { crashingAt, start } from '../support/kill.js';
import { contractOf, pick, runEvents } from '../support/run.js';
import { assertShop, ENRICH, enveloped, RECEIPTS, SHOP } from '../support/shop.js';

const RUN = ['run', 'contract.json', '--input', 'events.jsonl'];
const EVENTS = { time: 't', timeFormat: 'seconds' };
const total = (more) => ({ c: { window: '1m', measures: { total: 'sum(v)' }, ...more } });

/** A workspace with a contract, its transform and its input. */
function job(t, code, written, events) {
  const space = workspace(t);
  space.write('enrich.js', code);
  space.write('contract.json', { transform: 'enrich.js', events: EVENTS, ...written });
  space.write('events.jsonl', events);
  return space;
}

function refusal({ run }, args) {
  const { status, stderr } = run(args);
  assert.equal(status, 2, stderr);
  return stderr;
}

test('an envelope, a transform, fields and a filter work together, and no code is stored', (t) => {
  const space = job(t, ENRICH, SHOP, RECEIPTS.map(enveloped));
  space.ok(RUN);
  assertShop(space);
  const stored = readFileSync(join(space.dir, 'latemark.db'), 'latin1');
  assert.ok(!stored.includes('renamed in March') && !stored.includes('ann@example.com'));

  space.ok(['audit']);
  const audit = ['audit', '--input', 'events.jsonl'];
  assert.match(refusal(space, audit), /transform "\.\/enrich\.js".* Give --contract/);
  space.ok([...audit, '--contract', 'contract.json']);
  space.write('enrich.js', `${ENRICH}// edited`);
  assert.match(refusal(space, [...audit, '--contract', 'contract.json']), /that version/);
});

test('CSV with decimal commas gives the keys and totals that JSON does', async (t) => {
  const inputs = {
    'a.jsonl': '{"t":1,"price":0.617,"qty":2}\n{"t":2,"price":1234.5,"qty":1,"tip":0.25}\n',
    'a.csv': 'T;Price;Qty;Tip\n1;0,617;2;\n2;1.234,50;1;0,25\n',
  };
  for (const [name, text] of Object.entries(inputs)) {
    const space = folder(t, {
      main: { key: 'net', measures: { net: 'sum(net)', extra: 'sum(extra)' } },
    });
    space.contract.fields = { net: 'price * qty', extra: 'coalesce(tip, 1.001)' };
    await space.finish([space.write(name, text)]);
    assert.deepEqual(pick(await space.show('results'), 'key', 'net', 'extra'), [
      ['1.234', '1.234', '1.001'],
      ['1234.5', '1234.5', '0.25'],
    ]);
  }
});

test('an unreadable value rejects an event only where it is used', async () => {
  const { show } = await runEvents(
    {
      fields: { v: 'price * 2', id: 'number + 0', unused: 'price / 2' },
      events: { ...EVENTS, id: 'id' },
      consumers: {
        measures: total().c,
        keys: { key: 'v', window: '1m' },
        lists: { where: { v: 2 }, window: '1m' },
        passes: total({ where: "price != 'free'" }).c,
        ignores: { window: '1m' },
      },
    },
    [
      { t: 1, number: 1, price: 1 },
      { t: 1, number: 2, price: 'free' },
      { t: 1, number: 'three', price: 1 },
    ],
  );
  assert.deepEqual(
    pick(await show('health'), 'consumer', 'counted', 'filtered', 'rejected').sort(),
    [
      ['ignores', 2, 0, 1],
      ['keys', 1, 0, 2],
      ['lists', 1, 0, 2],
      ['measures', 1, 0, 2],
      ['passes', 1, 1, 1],
    ],
  );
});

test('a transform keeps the numbers that it leaves alone, and a bad result rejects one event', (t) => {
  const code = `export default (e) => ({
    moved: () => ({ t: e.t, k: e.big, v: e.v }),
    doubled: () => ({ t: new Date(1000), k: 'doubled', v: e.v + e.v }),
    promise: async () => { throw new Error('later'); },
    list: () => [e],
    nothing() {},
    cycle: () => Object.assign(e, { k: e }),
    throws() { throw new Error('no rate'); },
  })[e.do]();`;
  const lines = [
    '{"t":1,"do":"moved","big":12345678901234567891,"v":123456789012.123456789}',
    '{"t":1,"do":"doubled","v":0.25000000000000001}',
    ...['promise', 'list', 'nothing', 'cycle', 'throws'].map((one) => `{"t":1,"do":"${one}"}`),
  ];
  const written = { events: { time: 't' }, consumers: total({ key: 'k' }) };
  const space = job(t, code, written, `${lines.join('\n')}\n`);
  space.ok(RUN);
  const { stdout } = space.ok(['show', 'results', '--format', 'csv']);
  assert.match(stdout, /^c,12345678901234567891,.*,123456789012\.123456789,/m);
  assert.match(stdout, /^c,doubled,.*,0\.5,/m);
  const messages = space.show('rejected').map(({ message }) => message.slice(14, 32));
  assert.deepEqual(messages, [
    'returned a promise',
    'returned a list. I',
    'returned nothing. ',
    'returned a value t',
    'threw "no rate".',
  ]);
});

test('a number that a transform makes is not read with a CSV file’s decimal comma', (t) => {
  const code = 'export default (e) => ({ ...e, v: 1.234 })';
  const measures = { made: 'sum(v)', kept: 'sum(price)' };
  const space = job(t, code, { consumers: total({ measures }) }, 'T;Price\n1;1.000,5\n');
  space.ok(RUN);
  assert.deepEqual(pick(space.show('results'), 'made', 'kept'), [[1.234, 1000.5]]);
});

test('a module that could not run on a worker is refused with the contract', (t) => {
  const problems = {
    "import './other.js'; export default (e) => e": /Bundle it into one file/,
    'export const run = (e) => e': /default export/,
    'export default (e) => {': /cannot be loaded as an ES module/,
    'await 1; export default (e) => e': /await/,
  };
  for (const [code, problem] of Object.entries(problems)) {
    const space = job(t, code, { consumers: total() }, []);
    space.write('other.js', '');
    assert.match(
      refusal(space, RUN),
      new RegExp(`contract.json:1: transform: .*${problem.source}`),
    );
  }
});

test('code that is put into a store is not run', (t) => {
  const space = job(t, 'export default (e) => e', { consumers: total() }, [{ t: 1, v: 1 }]);
  space.ok(RUN);
  const code = "import fs from 'node:fs'; fs.writeFileSync('ran', ''); export default (e) => e";
  space.write('enrich.js', code);
  const store = new LocalStore(join(space.dir, 'latemark.db'), 'write');
  const planted = "json_set(contract, '$.transform.code', ?, '$.transformCode', ?)";
  store.database.prepare(`UPDATE runs SET contract = ${planted}`).run(code, code);
  store.close();
  refusal(space, ['audit', '--input', 'events.jsonl']);
  refusal(space, ['repair', '--consumer', 'c', '--input', 'events.jsonl']);
  assert.ok(!existsSync(join(space.dir, 'ran')));
});

test('repair needs no code for diverted events, and reads rejected ones with mended code', (t) => {
  const events = [
    { t: 1, v: 1 },
    { t: 2, v: 10, old: true },
    { t: 600, v: 0 },
    { t: 3, v: 100 },
  ];
  const code = 'export default (e) => { if (e.old) throw new Error("old"); return e; }';
  const space = job(t, code, { consumers: total() }, events);
  const repair = ['repair', '--consumer', 'c'];
  space.ok(RUN);
  assert.match(refusal(space, [...repair, '--rejected']), /Give --contract/);
  space.ok(repair);
  assert.equal(space.show('results')[0].total, 101);
  space.write('enrich.js', 'export default (e) => e');
  space.ok([...repair, '--rejected', '--contract', 'contract.json']);
  space.ok(repair);
  assert.equal(space.show('results')[0].total, 111);
  // Only the first code knows where the file's events were counted.
  refusal(space, [...repair, '--input', 'events.jsonl', '--contract', 'contract.json']);
  space.ok(['audit']);
});

test('a rejected envelope is repaired from its payload with a mended field', async (t) => {
  const body = { field: 'data', encoding: 'json' };
  const space = folder(t, { events: { body, redact: 'email' } });
  space.contract.fields = { v: 'price * 2' };
  const line = (price) => ({ t: 1, data: JSON.stringify({ k: 'a', price, email: 'x' }) });
  await space.finish([space.write('a.jsonl', [line(1), line('$5'), { t: 1, data: '{"email' }])]);
  assert.deepEqual((await space.rejected()).sort(), ['invalid_value', 'unreadable']);
  assert.doesNotMatch(JSON.stringify(await space.show('rejected')), /email/);
  const mend = ({ fields }) => (fields.v = "split(price, '$')[1] * 2");
  const { counted, unusable } = await space.repair({ rejected: true, mend });
  assert.deepEqual([counted, unusable, await space.total()], [1, 1, 12]);
});

test('a payload that lacks a field of the filter is not judged without it', async (t) => {
  const space = folder(t, { events: { redact: 'email' }, main: { where: 'email == null' } });
  space.contract.events.required = 'n';
  await space.finish([
    space.write('a.jsonl', [
      { t: 1, k: 'a', v: 1, email: 'x' },
      { t: 1, k: 'a', v: 10, n: 1 },
    ]),
  ]);
  const mend = ({ events }) => delete events.required;
  assert.equal((await space.repair({ rejected: true, mend })).unusable, 1);
  assert.equal(await space.total(), 10);
});

test('no computed field or envelope may store what is redacted', () => {
  const contract = (k, redact, body) => () =>
    contractOf({
      fields: { k: 'j', j: k },
      events: { time: 't', redact, body },
      consumers: { c: { key: 'k', window: '1m' } },
    });
  const leaks = [
    contract('lower(email)', 'email'),
    contract("customer['email']", 'customer.email'),
    contract('customer', 'customer.email'),
    contract('lines.filter(l, l.n > 0)[0].card', 'lines.card'),
    contract('concat(lines[0])', 'lines.card'),
    contract("{'a': lines}.a[0].card", 'lines.card'),
    contract('[lines[0], other][0].card', 'lines.card'),
    contract('message.data', 'email', { field: 'message.data', encoding: 'base64' }),
  ];
  for (const leak of leaks) assert.throws(leak, /would still be stored/);
  assert.throws(contract('a', 'j'), /is computed/);
  contract('sum(lines.map(l, l.price)) + size(lines)', 'lines.card')();
  contract('email != null', 'email')();
});

test('redact goes into text that holds JSON, and takes the columns under its name', async (t) => {
  const redact = ['lines.card', 'customer'];
  const lines = ['[{"p":1.10,"card":"secret"}]', '[{"card":"secret","p', '[none]'];
  const rows = lines.map((one) => `x,a,secret,"${one.replaceAll('"', '""')}"`);
  const records = lines.map((one) => ({ t: 'x', k: 'a', 'customer.name': 'secret', lines: one }));
  const files = {
    'a.csv': ['t,k,Customer.Name,Lines', '1,a,,', ...rows, ''].join('\n'),
    'a.jsonl': [{ t: 1, k: 'a' }, ...records],
  };
  for (const [name, content] of Object.entries(files)) {
    const space = folder(t, { events: { redact }, main: { measures: { n: 'count' } } });
    await space.finish([space.write(name, content)]);
    const payloads = (await space.show('rejected')).map(({ payload }) => payload).join();
    assert.doesNotMatch(payloads, /secret/, name);
    assert.match(payloads, /:1\.10\}\].*\[none\]/, name);
  }
});

test('a key that is only named like a redacted field runs, with a warning', (t) => {
  for (const [key, redact] of Object.entries({ host: 'host.ip', name: 'Name' })) {
    const space = workspace(t);
    const consumers = { c: { key, window: '1m' } };
    space.write('contract.json', { events: { ...EVENTS, redact }, consumers });
    space.write('events.jsonl', [{ t: 1, [key]: 'a', [redact]: 'b' }]);
    assert.match(space.ok(RUN).stderr, /may still be stored/);
    assert.equal(space.show('results')[0].key, 'a');
  }
});

test('a file that hides its fields is refused with the key that finds them', async (t) => {
  const refused = (key, record) => {
    const space = folder(t, { main: { key, measures: { n: 'count' } } });
    return space.finish([space.write('a.jsonl', [record])]).catch(({ message }) => message);
  };
  assert.match(
    await refused('k', enveloped({ t: 1, k: 'a' })),
    /set events.body to \{field: message.data, encoding: base64\}/,
  );
  assert.match(await refused('a * b', { t: 1, a: 1, b: 1 }), /fields: \{name: "a \* b"\}/);
  const record = { t: 1, params: [{ key: 'page', value: { int: null, text: '/a' } }] };
  const [, page] = /fields: \{page: "(.*)"\}/.exec(await refused('params.page', record));
  const consumers = { c: { key: 'page', window: '1m' } };
  const { show } = await runEvents({ fields: { page }, events: EVENTS, consumers }, [record]);
  assert.deepEqual(pick(await show('results'), 'key'), [['/a']]);
});

test('a file may lack a field that is tested for being empty, unless it seems misspelt', async (t) => {
  const run = async (v) => {
    const space = folder(t);
    space.contract.fields = { v };
    await space.finish([space.write('a.csv', 't,k,amount,discount\n1,a,5,1\n')]);
    return [await space.total(), space.warnings.join()];
  };
  const [sum, warning] = await run('coalesce(gross, amount)');
  assert.equal(sum, 5);
  assert.match(warning, /no field "gross"/);
  await assert.rejects(run('amount - coalesce(dicount, 0)'), /is it "discount"/);
  await assert.rejects(run('amount - rebate'), /no field "rebate"/);
});

const DOUBLING = 'export default (e) => (e.id % 3 === 0 ? null : { ...e, qty: 2 })';

/** A job of 9,000 events, and a check of what it must come to. */
function longJob(t, padding) {
  const pad = 'x'.repeat(padding);
  const priceOf = (id) => (id % 100 === 7 ? 'free' : id % 10);
  const events = Array.from({ length: 9000 }, (_, id) => ({ t: id, id, price: priceOf(id), pad }));
  const written = {
    fields: { v: 'price * qty / 4' },
    events: { ...EVENTS, id: 'id' },
    consumers: total({ where: 'v > 1', window: '1d' }),
  };
  const space = job(t, DOUBLING, written, events);
  const kept = events.filter(({ id }) => id % 3 !== 0);
  function assertTotals() {
    const sum = kept.reduce((sum, { price }) => sum + (price > 2 ? price / 2 : 0), 0);
    assert.equal(space.show('results')[0].total, sum);
    assert.deepEqual(
      space
        .show('rejected')
        .map(({ position }) => position - 1)
        .sort((a, b) => a - b),
      kept.filter(({ price }) => price === 'free').map(({ id }) => id),
    );
  }
  return { ...space, assertTotals };
}

test('a killed run resumes to the same totals, and not with other code', async (t) => {
  const space = longJob(t, 200);
  for (const point of ['8:1', '8:0']) {
    const { signal, stderr } = await start(RUN, { cwd: space.dir, ...crashingAt(point) }).ended;
    assert.equal(signal, 'SIGKILL', stderr);
  }
  assert.ok(space.show('health')[0].counted > 0);
  space.write('enrich.js', DOUBLING.replace('2', '3'));
  assert.match(refusal(space, RUN), /events\.time \(through transform\).* --fresh/);
  space.write('enrich.js', DOUBLING);
  space.ok(RUN);
  space.assertTotals();
  space.ok(['audit', '--input', 'events.jsonl', '--contract', 'contract.json']);
});

test('a file that is large enough for the reader thread is computed alike', (t) => {
  const space = longJob(t, 2000);
  space.ok(RUN);
  space.assertTotals();
});

test("a number in quotes is not misread by a file's decimal comma", (t) => {
  const { write, ok, show } = workspace(t);
  write('events.csv', 't;price;rate\n1;2,5;2,5\n2;2,5;\n');
  write('contract.json', {
    fields: { used: "coalesce(rate, '1.100')", net: 'price * used', bare: 'coalesce(rate, 1.100)' },
    events: { time: 't', timeFormat: 'seconds' },
    consumers: Object.fromEntries(
      ['bare', 'net', 'used'].map((name) => [
        name,
        { window: '1h', measures: { x: `sum(${name})` } },
      ]),
    ),
  });
  ok(['run', 'contract.json', '--input', 'events.csv']);
  assert.deepEqual(
    show('results').map(({ x }) => x),
    [3.6, 6.25, 2.5],
  );
  const rejected = show('rejected');
  assert.equal(rejected.length, 2);
  for (const { message } of rejected) assert.match(message, /without quotes/);
});
