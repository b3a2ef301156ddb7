import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { parseContract } from '../../dist/index.js';
import { contractJsonSchema } from '../../dist/contract/index.js';
import { formatDuration, parseDuration } from '../../dist/model/index.js';

const withConsumer = (...lines) =>
  ['events:', '  time: t', 'consumers:', '  a:', ...lines.map((line) => `    ${line}`)].join('\n');

const REFUSED = [
  [
    withConsumer('window: 1m', 'alowedLateness: 5m'),
    /^c\.yaml:6: consumers\.a\.alowedLateness: unknown key\. Did you mean "allowedLateness"/,
  ],
  [withConsumer('window: 1m', 'tooLate: divrt'), /:6: .*Did you mean "divert"/],
  [withConsumer('window: 0'), /:5: consumers\.a\.window: cannot be zero/],
  [withConsumer('window: 60'), /:5: .*60 has no unit/],
  [withConsumer('window: 1m', 'allowedLateness: -5m'), /:6: .*cannot be negative/],
  [withConsumer('window: 1m', 'earlyEvery: {event: 5}'), /:6: .*events/],
  [
    withConsumer('window: 1m', 'sink: additive', 'panes: accumulating'),
    /:7: .*6,360.*panes: discarding/,
  ],
  [
    withConsumer('window: 1m', 'sink: keyed', 'panes: discarding'),
    /:7: .*overwrite.*panes: accumulating/,
  ],
  [
    withConsumer('window: 1m', 'sink: additive', 'measures: {m: mean(v)}'),
    /:7: .*mean.*discarding/,
  ],
  [withConsumer('window: 1m', 'measures: {m: mode(v)}'), /:6: .*expected count, sum/],
  [withConsumer('window: 1m', 'measures: {Status: count}'), /:6: .*already have a column "status"/],
  [withConsumer('window: 1m', `measures: {"a'; DROP": count}`), /:6: .*column name/],
  [withConsumer('window: 1d', 'timeZone: Mars/Olympus'), /:6: .*not a time zone/],
  [withConsumer('window: 7h', 'timeZone: Asia/Tokyo'), /:5: .*local midnight/],
  [withConsumer('key: k'), /:4: consumers\.a: needs a window/],
  [withConsumer('absence: 5m', 'window: 1m'), /:6: .*does not apply to an absence/],
  [withConsumer('window: 1m', 'window: 2m'), /:6: this key is written twice/],
  ['events:\n  arrival: a\nconsumers: {a: {window: 1m}}', /:1: events\.time: is required/],
  ['events: {time: t, timeFormat: milis}\nconsumers: {a: {window: 1m}}', /Did you mean "millis"/],
  [
    'events: {time: t, redact: [u]}\nconsumers: {a: {window: 1m, key: u.mail}}',
    /"u\.mail" would still be stored/,
  ],
  [
    'events: {time: t}\nwatermark: {partitions: [a]}\nconsumers: {a: {window: 1m}}',
    /:2: .*needs events\.partition/,
  ],
  ['events: {time: t}\nconsumers: {__proto__: {window: 1m}}', /:2: __proto__ cannot be a name/],
  ['events:\n\ttime: t', /:2: .*tabs/],
  [
    '{"events": {"time": "t"},\n "consumer": {}}',
    /:2: consumer: unknown key\. Did you mean "consumers"/,
  ],
  ['', /:1: expected keys with values/],
];

for (const [text, message] of REFUSED) {
  test(`a contract is refused with ${message.source}`, () => {
    assert.throws(() => parseContract(text, 'c.yaml'), { message, exitCode: 2 });
  });
}

test('a YAML alias bomb is refused', () => {
  const levels = Array.from(
    { length: 12 },
    (_, i) => `l${i + 1}: &l${i + 1} [${Array(9).fill(`*l${i}`)}]`,
  );
  assert.throws(() => parseContract(['l0: &l0 [x]', ...levels].join('\n')), /aliases/);
});

test('defaults follow the sink, and a consumer may have its own delay', () => {
  const { consumers, ledger } = parseContract(`
    events: {time: t}
    watermark: {delay: 4m}
    consumers:
      a: {window: 1h30m, where: {code: 007}}
      b: {window: 1d, sink: additive, delay: 30m}`);
  const [a, b] = consumers;
  assert.deepEqual(
    [ledger, a.mode, a.tooLate, a.allowedLatenessMs],
    [true, 'accumulating', 'divert', 0],
  );
  assert.deepEqual([a.window.sizeMs, a.watermark.delayMs], [5_400_000, 240_000]);
  assert.deepEqual(a.where, [{ field: 'code', values: ['007'] }]);
  assert.deepEqual([b.mode, b.watermark.delayMs], ['discarding', 1_800_000]);
});

test('durations print as they are read', () => {
  for (const text of ['0', '500ms', '30s', '1h30m', '2d', '1m1ms']) {
    assert.equal(formatDuration(parseDuration(text)), text);
  }
});

test('contract.schema.json is what `npm run schema` writes', () => {
  const shipped = readFileSync(new URL('../../contract.schema.json', import.meta.url), 'utf8');
  assert.deepEqual(JSON.parse(shipped), JSON.parse(JSON.stringify(contractJsonSchema())));
});

test('the contract in the manual is valid', () => {
  const manual = readFileSync(new URL('../../docs/contract.md', import.meta.url), 'utf8');
  assert.equal(parseContract(/```yaml\n([^]*?)```/.exec(manual)[1]).consumers.length, 3);
});
