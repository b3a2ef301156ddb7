import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { JSON_LAYOUT, Scanner, textAt } from '../../dist/formats/index.js';
import { DocumentError, parseContract } from '../../dist/index.js';
import { event, expression, product, spelled, UNREADABLE } from '../support/expressions.js';
import { RUNS } from '../support/fuzz.js';
import { contractOf } from '../support/run.js';

const withFields = (fields) =>
  contractOf({ fields, events: { time: 't' }, consumers: { c: { key: 'x', window: '1m' } } });

/** The text of the field `x` for each record, or its rejection. */
function computed(fields, texts, layout = JSON_LAYOUT) {
  const scanner = new Scanner(withFields(fields));
  const records = texts.map((text, position) => ({ text, position }));
  const scan = scanner.scan({ source: 'test', layout, records });
  assert.equal(scan.unreadable.size, 0);
  const slot = scanner.projection.slotOf('x');
  return texts.map(
    (_, row) =>
      scan.uncomputed.get(row)?.[slot] ?? textAt(scan.bytes, scan.fields[slot], row) ?? '',
  );
}

const valueOf = (x, record = {}) => computed({ x }, [JSON.stringify(record)])[0];

const COLUMNS = ['a', 'b', 's', 'w', 'lines'];
const asJson = (value) => JSON.stringify(value)?.replace(/"(-?\d[\d.]*)"/g, '$1');
const asRow = (delimiter, mark) => (record) =>
  COLUMNS.map((name) =>
    name === 'lines' ? asJson(record.lines) : record[name]?.replace('.', mark),
  )
    .map((cell = '') => `"${cell.replaceAll('"', '""')}"`)
    .join(delimiter);
const csv = (delimiter, decimal) => ({ format: 'csv', delimiter, columns: COLUMNS, decimal });
const FORMS = {
  'JSON with numbers': [asJson, JSON_LAYOUT],
  'JSON with text': [JSON.stringify, JSON_LAYOUT],
  CSV: [asRow(',', '.'), csv(',', 'point')],
  'CSV with decimal commas': [asRow(';', ','), csv(';', 'comma')],
};

function assertAsModel({ text, of }, events) {
  const expected = events.map((one) => {
    try {
      return spelled(of(one));
    } catch (error) {
      if (error !== UNREADABLE) throw error;
      return 'invalid_value';
    }
  });
  for (const [form, [write, layout]] of Object.entries(FORMS)) {
    const values = computed(
      { x: 'y', y: text },
      events.map((one) => write(one)),
      layout,
    );
    assert.deepEqual(
      values.map((value) => value.reason ?? value),
      expected,
      `${text} in ${form}`,
    );
  }
}

test('any expression gives what the model does, in JSON and in CSV', () => {
  const events = fc.array(event, { minLength: 8, maxLength: 8 });
  fc.assert(fc.property(expression, events, assertAsModel), RUNS);
});

test('arithmetic is exact at every size', () => {
  const events = fc.array(event, { minLength: 50, maxLength: 50 });
  fc.assert(fc.property(product, events, assertAsModel), { ...RUNS, numRuns: RUNS.numRuns / 4 });
});

const RECORD = {
  nine: '9',
  ten: 10,
  price: '1.50',
  cost: 1.5,
  region: 'NA',
  paid: 'TRUE',
  cafe: 'cafe\u0301',
  day: '2026-03-02',
  'Unit Price': 2,
  customer: { id: 7, 'first name': 'Ann' },
  tags: ['a', 'b'],
  lines: [{ price: 2 }, { price: null }, { price: -0.5 }],
};

const VALUES = {
  '0.1 + 0.2 == 0.3': 'true',
  '12345678901234567.123456789 + 0': '12345678901234567.123456789',
  '1e3 + 2': '1002',
  '2 / 3': '0.666666667',
  '-0.000000001 / 2': '-0.000000001',
  'round(-2.5)': '-3',
  'ceil(-2.5)': '-2',
  '-7 % 2': '-1',
  '1 / 0': '',
  'nine < ten': 'true',
  "nine < '10'": 'false',
  "day >= '2026-03-01'": 'true',
  'price == cost': 'true',
  "price == '1.5'": 'false',
  "region == 'NA'": 'true',
  'coalesce(region, 0) + 1': '1',
  'paid && paid == true': 'true',
  "cafe == 'café'": 'true',
  "none != 'test'": '',
  "none == '' && !has(none)": 'true',
  "none in ['a', null]": 'true',
  "concat(day, ' ', none)": '',
  "concat(day, coalesce(none, ''))": '2026-03-02',
  "field('Unit Price') * customer.id": '14',
  "customer['first name']": 'Ann',
  "split(day, '-')[1]": '03',
  'substring(day, 0, 7)': '2026-03',
  'day.substring(-2)': '02',
  "{'9': 1.1, 'USD': 1}[nine] * 2": '2.2',
  "'b' in tags && 'id' in customer": 'true',
  'tags[2]': '',
  'size(tags) + size(day)': '12',
  'tags.map(t, upper(t))': '["A","B"]',
  'lines.exists(l, l.price < 0) && !lines.all(l, l.price < 0)': 'true',
  'min(lines.map(l, l.price))': '-0.5',
  'max(nine, ten, none)': '10',
  'sum(tags.filter(t, false))': '',
  "customer['constructor']": '',
};

test('the manual’s rules for text, emptiness and lists hold', () => {
  for (const [text, value] of Object.entries(VALUES))
    assert.equal(valueOf(text, RECORD), value, text);
});

test('a value that cannot be read is named', () => {
  const problems = {
    'day * 2': 'x: day "2026-03-02" is not a number.',
    'day > ten': 'x: day "2026-03-02" is not a number.',
    '!day': 'x: day "2026-03-02" is neither true nor false.',
    'day.map(d, d)': 'x: day "2026-03-02" is not a list.',
    'sum(tags)': 'x: tags "a" is not a number.',
    '1e28 * ten': 'x: a result has over 29 whole digits.',
  };
  for (const [text, message] of Object.entries(problems)) {
    assert.deepEqual(valueOf(text, RECORD), { reason: 'invalid_value', message });
  }
});

test('two numbers whose decimal mark is unknown are not ordered as text', () => {
  const [{ message }] = computed({ x: 'a < b' }, ['9,125;10,125;;;'], csv(';'));
  assert.match(message, /^x: a "9,125" could be a decimal or a number of thousands/);
});

test('work that is linear in the event is done, and more is cut off', () => {
  const record = { l: Array(50_000).fill(1), note: 'x'.repeat(100_000) };
  assert.equal(valueOf('sum(l.filter(n, n > 0).map(n, n * 2 + 1))', record), '150000');
  assert.equal(valueOf('l.all(a, note != null && l[1] == 1)', record), 'true');
  const doubling = Object.fromEntries(
    Array.from({ length: 60 }, (_, n) => [n ? `f${n}` : 'x', `concat(f${n + 1}, f${n + 1})`]),
  );
  const costly = [
    ...[
      'size(l.map(a, l.map(b, 1)))',
      'l.map(a, l)',
      'l.exists(a, 2 in l)',
      "l.exists(a, note == 'é')",
      'l.all(a, size(note) > 0)',
    ].map((x) => ({ x })),
    { ...doubling, f60: 'note' },
  ];
  for (const fields of costly) {
    assert.match(computed(fields, [JSON.stringify(record)])[0].message, /too many steps/, fields.x);
  }
});

test('a mistake is reported at its line and column', () => {
  const problemIn = (lines) => {
    const text = `${lines}\nevents: {time: t}\nconsumers: {c: {window: 1m}}`;
    try {
      parseContract(text, 'c.yaml');
    } catch (error) {
      return error.message;
    }
  };
  const problems = {
    'fields: {x: "a * * b"}': 'c.yaml:1:18: fields.x: did not expect "*" here.',
    'fields:\n  x: a +': 'c.yaml:2:9: fields.x: the expression ends too soon.',
    'fields:\n  x: >\n    a +\n    lowr(b)':
      /^c.yaml:4:5: .* no function lowr. Did you mean "lower"/,
    "fields:\n  x: 'a == ''b'' and c'": /^c.yaml:2:18: .* Write && for "and"/,
    'fields:\n  x: a = 1': /^c.yaml:2:8: .* Compare with ==/,
    'fields:\n  x: Unit Price * 2': /^c.yaml:2:11: .*field\('Unit Price'\)/,
    "fields:\n  x: a + ' ' + b": /^c.yaml:2:10: .* use concat/,
    'fields:\n  x: round(a, 1, 2)': /round takes 1 or 2 values, and is given 3/,
    'fields:\n  x: a * 0.0000000001': /^c.yaml:2:10: .* 9 after/,
    'fields:\n  x: ! paid': /^c.yaml:2: .* in quotes/,
    'fields:\n  x: y + 1\n  y: 2 * x': /^c.yaml:3:10: fields.y: .* x → y → x/,
    'fields:\n  x: x / 100': /x is computed from itself/,
  };
  for (const [lines, expected] of Object.entries(problems)) {
    (typeof expected === 'string' ? assert.equal : assert.match)(problemIn(lines), expected);
  }
  assert.throws(
    () => parseContract('events: {time: t}\nconsumers:\n  c: {window: 1m, where: "a + 1"}'),
    /contract:3:27: consumers.c.where: a \+ 1 is not true or false/,
  );
});

test('a huge or deeply nested expression is refused', () => {
  const huge = [
    `${'('.repeat(5000)}a${')'.repeat(5000)}`,
    `${'['.repeat(100)}a${']'.repeat(100)}`,
    `${'!'.repeat(16_000)}a`,
    `${'-'.repeat(500)}a`,
    `a${'+a'.repeat(900)}`,
    `a${'.b'.repeat(5000)}`,
    `a${'+a'.repeat(200_000)}`,
  ];
  for (const x of huge) assert.throws(() => withFields({ x }), /too long or too deeply nested/);
});

test('any text is either an expression that runs, or a contract error', () => {
  const words = `a b s lines l p x null true 1 0.5 1e40 0x1F 1u 'a' '' "1" b'a' '\\ud800' ( ) ( ) [ ] { } . , : ? + - * / % ! == < in && || // \n é
    size( sum( concat( coalesce( round( substring( split( field( has( .map(l, .filter(l, .all(l, __proto__ constructor( if`;
  const word = fc.constantFrom(...words.split(/ +/));
  const edit = fc.tuple(expression, fc.nat(), fc.nat(3), word);
  const text = fc.oneof(
    fc.array(word, { maxLength: 7 }).map((some) => some.join(' ')),
    edit.map(([{ text }, at, cut, put]) =>
      text
        .split(/\b/)
        .toSpliced(at % 20, cut, put)
        .join(''),
    ),
  );
  const outcomes = new Set();
  fc.assert(
    fc.property(text, event, (x, record) => {
      try {
        const [value] = computed({ x }, [JSON.stringify(record)]);
        outcomes.add(value.reason ?? typeof value);
      } catch (error) {
        if (!(error instanceof DocumentError)) throw error;
        assert.match(error.message, /^contract:1:\d+: fields\.x: /);
        outcomes.add('refused');
      }
    }),
    { ...RUNS, numRuns: RUNS.numRuns * 5 },
  );
  assert.deepEqual(outcomes, new Set(['string', 'invalid_value', 'refused']));
});
