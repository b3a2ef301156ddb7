import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { FileSource, LocalStore, runLocally, showRows } from '../../dist/index.js';
import { jsonLines, workspace } from '../support/cli.js';
import { folder } from '../support/folder.js';
import { contractOf, pick } from '../support/run.js';

const CONSUMERS = { main: { key: 'shop', window: '1h', measures: { total: 'sum(unit_price)' } } };

async function read(t, content, { events, where, warn, ...limits } = {}) {
  const folder = workspace(t);
  const path = join(folder.dir, folder.write('input', content));
  const consumers = { main: { ...CONSUMERS.main, where } };
  const contract = contractOf({ events: { time: 'at', ...events }, consumers });
  const store = new LocalStore(':memory:', 'create');
  await runLocally({
    contract,
    store,
    source: new FileSource([path], contract, { warn }),
    ...limits,
  });
  return {
    totals: pick(await showRows(store, 'results'), 'key', 'total'),
    rejected: pick(await showRows(store, 'rejected'), 'position', 'reason'),
  };
}

const EVENTS = [
  { at: '2026-03-02T09:05:00Z', shop: 'Café €', unit_price: 1200.5 },
  { at: '2026-03-02T09:20:00Z', shop: 'a, "b"', unit_price: 0.25 },
  { at: '2026-03-02T09:40:00Z', shop: 'Café €', unit_price: 3 },
];
const TOTALS = [
  ['Café €', '1203.5'],
  ['a, "b"', '0.25'],
];
const GOOD = jsonLines(EVENTS);

const quoted = (cell) => (/[",]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
function table(delimiter, { header = ['at', 'shop', 'unit_price'], number = String } = {}) {
  const rows = EVENTS.map(({ at, shop, unit_price }) => [at, shop, number(unit_price)]);
  return [header, ...rows].map((row) => `${row.map(quoted).join(delimiter)}\n`).join('');
}
const CSV = table(',');

const SAME = {
  'JSON Lines with no last line ending': GOOD.trim(),
  'JSON Lines with spaces and blank lines': GOOD.replaceAll('":', '": ').replaceAll('\n', '\n \n'),
  'a JSON array': JSON.stringify(EVENTS, null, 2),
  'gzipped JSON Lines': gzipSync(GOOD),
  CSV,
  TSV: table('\t'),
  'gzipped UTF-16': gzipSync(Buffer.from(`\ufeff${table('\t')}`, 'utf16le')),
  'big-endian UTF-16 with no mark': Buffer.from(CSV, 'utf16le').swap16(),
  'a byte order mark and CRLF': `\ufeff${CSV.replaceAll('\n', '\r\n')}`,
  'CR alone': CSV.replaceAll('\n', '\r'),
  'Windows-1252': Buffer.from(CSV.replaceAll('€', '\x80'), 'latin1'),
  'semicolons and decimal commas': table(';', { number: (n) => n.toLocaleString('de-DE') }),
  'thousands separators': table(',', { number: (n) => n.toLocaleString('en-US') }),
  'a title and blank rows': `sep=,\nSales, March,,\n,,\n${CSV.replaceAll('\n', '\n,,\n\n')}`,
  'a header that ends in a delimiter': CSV.replace('\n', ',\n'),
  'a retyped header': table(',', { header: [' AT', 'Shop ', 'Unit Price'] }),
};

for (const [name, content] of Object.entries(SAME)) {
  test(`the same events saved as ${name} give the same rows`, async (t) => {
    assert.deepEqual(await read(t, content), { totals: TOTALS, rejected: [] });
  });
}

const bad = (more) => jsonLines([{ ...EVENTS[0], ...more }]);
const ONE_BAD_RECORD = {
  'torn JSON': [`{"at":"2026-\n${GOOD}`, 1, 'unreadable'],
  'an array element that has lost its brace': [
    `[\n{"at":"x",\n${JSON.stringify(EVENTS).slice(1)}`,
    1,
    'unreadable',
  ],
  'an indented element cut in a string': [
    `[{\n  "at": "2026-\n${JSON.stringify(EVENTS, null, 2).slice(1)}`,
    1,
    'unreadable',
  ],
  'an empty list above JSON Lines': [`[]\n${GOOD}`, 1, 'unreadable'],
  'a value that is no object': [`[1,2]\n${GOOD}`, 1, 'unreadable'],
  'bytes that are not UTF-8': [
    Buffer.concat([Buffer.from(GOOD), Buffer.from(bad({ shop: '\xff' }), 'latin1')]),
    4,
    'unreadable',
  ],
  'a stray quote': [CSV.replace('\n', '\n2026-03-02T09:00:00Z,"open,1\n'), 2, 'unreadable'],
  'a short row': [`${CSV}Total,1203.75\n`, 5, 'unreadable'],
  'a record over 1 MiB': [bad({ note: 'x'.repeat(3_000_000) }) + GOOD, 1, 'too_large'],
  'a wide record over 1 MiB': [GOOD + bad({ note: '€'.repeat(400_000) }), 4, 'too_large'],
  'deep nesting': [`${GOOD}{"a":${'['.repeat(200_000)}${']'.repeat(200_000)}}\n`, 4, 'too_deep'],
  'a key over 1 KiB': [GOOD + bad({ shop: 'k'.repeat(1025) }), 4, 'key_too_long'],
  'no time': [GOOD + bad({ at: null }), 4, 'missing_time'],
  'one ambiguous date': [GOOD + bad({ at: '03/04/2026' }), 4, 'invalid_time'],
  'a time in the future': [GOOD + bad({ at: '2999-01-01T00:00:00Z' }), 4, 'future_time'],
};

for (const [name, [content, ...row]] of Object.entries(ONE_BAD_RECORD)) {
  test(`${name} is one rejected row, and the run goes on`, async (t) => {
    assert.deepEqual(await read(t, content), { totals: TOTALS, rejected: [row] });
  });
}

const STOPS = {
  'a CSV file without a field': [
    CSV.replace('shop', 'shops'),
    /no field "shop" \(is it "shops"\?\).*at, shops, unit_price/,
  ],
  'a JSON file without a field': [
    GOOD.replaceAll('unit_price', 'cost'),
    /no field "unit_price".*at, shop, cost/,
  ],
  'a column that is there twice': ['at,shop,unit_price,shop\n', /two columns named "shop"/],
  'ambiguous dates': [CSV.replace(/2026-03-02T/g, '03/04/2026 '), /timeFormat/],
  'an ambiguous number': ['at;shop;unit_price\n2026-03-02;a;1.234\n', /1\.234.*events\.decimal/],
  'a workbook': [Buffer.from('PK\x03\x04....'), /Excel workbook/],
  'a cut gzip file': [gzipSync(GOOD).subarray(0, 60), /unfinished gzip/],
  'a gzip bomb': [
    Buffer.concat(Array(100).fill(gzipSync(Buffer.alloc(2 ** 23, 'x')))),
    /gzip bomb/,
  ],
};

for (const [name, [content, message]] of Object.entries(STOPS)) {
  test(`${name} stops the run, with the cause`, (t) => assert.rejects(read(t, content), message));
}

test('a field that only a late record has is not missing', async (t) => {
  const sparse = jsonLines(Array(3000).fill({ at: EVENTS[0].at })) + GOOD;
  assert.deepEqual((await read(t, sparse)).totals, [['', null], ...TOTALS]);
});

test('events.decimal settles an ambiguous number', async (t) => {
  const content = 'at;shop;unit_price\n2026-03-02;a;1.234\n';
  assert.deepEqual((await read(t, content, { events: { decimal: 'comma' } })).totals, [
    ['a', '1234'],
  ]);
  assert.deepEqual((await read(t, content, { events: { decimal: 'point' } })).totals, [
    ['a', '1.234'],
  ]);
});

test('an ambiguous number below many whole ones is rejected', async (t) => {
  const f = folder(t);
  await f.finish([f.write('a.csv', `t;k;v\n${'1;a;1\n'.repeat(20_000)}1;a;1.250\n`)]);
  assert.deepEqual([await f.total(), await f.rejected()], [20_000, ['invalid_measure']]);
});

test('a flood of keys or partitions stops the run at its limit', async (t) => {
  const flood = Array.from({ length: 50 }, (_, shop) => ({ ...EVENTS[0], shop }));
  await assert.rejects(read(t, flood, { maxOpenWindows: 49 }), /--max-open-windows/);
  await assert.rejects(
    read(t, flood, { events: { partition: 'shop' }, maxPartitions: 49 }),
    /--max-partitions/,
  );
  assert.equal((await read(t, flood, { maxOpenWindows: 50 })).totals.length, 50);
});

test('events whose id is NA or NULL have no id, and so are not copies', async (t) => {
  const rows = ['NA', 'NA', 'NULL', 'NULL', 'x', 'x'].map((id) => `2026-03-02,a,1,${id}\n`);
  const content = `at,shop,unit_price,id\n${rows.join('')}`;
  assert.deepEqual((await read(t, content, { events: { id: 'id' } })).totals, [['a', '5']]);
});

test('a filter matches a boolean or an accent however it was saved', async (t) => {
  const cells = ['true,Café', 'True,Café', 'TRUE,Cafe\u0301', 'FALSE,Café', 'true,Cafe'];
  const content = `at,shop,unit_price,paid,kind\n${cells.map((c) => `2026-03-02,a,1,${c}\n`).join('')}`;
  const where = { paid: true, kind: 'Café' };
  assert.deepEqual((await read(t, content, { where })).totals, [['a', '3']]);
});

test('an arrival may be written in another format than the event time', async (t) => {
  const [iso, epoch] = ['2026-03-02T09:00:00Z', Date.parse('2026-03-02T09:00:00Z')];
  for (const [timeFormat, at, seen] of [
    ['millis', epoch, iso],
    ['iso', iso, epoch],
  ]) {
    const events = { timeFormat, arrival: 'seen' };
    const result = await read(t, [{ at, seen, shop: 'a', unit_price: 1 }], { events });
    assert.deepEqual(result, { totals: [['a', '1']], rejected: [] });
  }
});

const DOUBTS = {
  'a date written as a number': ['at,shop,unit_price\n20260302,a,1\n', {}, /since 1970/],
  "a spreadsheet's day number": ['at,shop,unit_price\n46083.38,a,1\n', {}, /since 1970/],
  'a redacted field in another case': [
    bad({ Email: 'e' }),
    { redact: 'email' },
    /"Email".*not redacted/,
  ],
};

for (const [name, [content, events, message]] of Object.entries(DOUBTS)) {
  test(`${name} gets a warning`, async (t) => {
    const warnings = [];
    await read(t, content, { events, warn: (text) => warnings.push(text) });
    assert.match(warnings.join(), message);
  });
}

test('redacted fields that are there, or nothing like it, get no warning', async (t) => {
  const events = { redact: ['email', 'user', 'items.note', 'password'] };
  const content = bad({ email: 'e', emails_sent: 1, user: { name: 'n' }, items: [{ note: 'n' }] });
  await read(t, content, { events, warn: assert.fail });
});
