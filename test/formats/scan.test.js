// The scanner may decline a record, but what it finds is what the general reader finds.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { fieldsOf } from '../../dist/contract/index.js';
import {
  fieldReader,
  IsoTimeReader,
  JSON_LAYOUT,
  Scanner,
  valueOf,
} from '../../dist/formats/index.js';
import { timeParser } from '../../dist/model/index.js';
import { awkward, damage, jsonRecord, RUNS } from '../support/fuzz.js';
import { contractOf } from '../support/run.js';

/** A function that checks some texts against the general reader, and counts those found. */
function comparer(layout, [time, ...required]) {
  const contract = contractOf({ events: { time, required }, consumers: { c: { window: '1m' } } });
  const names = fieldsOf(contract);
  const read = fieldReader(layout, names);
  return (texts) => {
    // A new scanner learns its template from the first text.
    const scan = new Scanner(contract).scan({ layout, records: texts.map((text) => ({ text })) });
    texts.forEach((text, index) => {
      if (!scan.isFound[index]) return;
      assert.deepEqual(
        names.map((_, field) => valueOf(scan, 2 * (index * names.length + field))),
        read(text),
        text,
      );
    });
    return scan.isFound.filter(Boolean).length;
  };
}

test('JSON, whole or damaged', () => {
  const comparers = fc.constantFrom(
    comparer(JSON_LAYOUT, ['a', 'a.b', 'b.0', 'b.a', '__proto__', 'c(']),
    comparer(JSON_LAYOUT, ['a.b', 'a.b.a']),
    comparer(JSON_LAYOUT, ['b']),
  );
  const marks = [...'0-+."\\ ,:{}[]\t\0\x7f', '.0', '.50', 'e2', 'E-', '\\n', '\\u00e', '\\ud800'];
  let found = 0;
  const agrees = (compare, record, indent, damaged) => {
    found += compare(damaged(JSON.stringify(record, null, indent)));
  };
  const damages = damage(...marks, '"a":1,', '"\\u0061":2,', '"a":{},');
  fc.assert(fc.property(comparers, jsonRecord, fc.nat(1), damages, agrees), RUNS);
  assert.ok(found > RUNS.numRuns, `only ${found} records took the fast path`);
});

test('JSON as programs write it takes the fast path', () => {
  const texts = [
    '{"a":"x","b":{"c":1}}',
    '{"b": {"c": 12.50}, "a": "Z\\u00fcrich"}',
    '{\n\t"z": [{"y": [null, 1e-7]}, "\\""],\n\t"a": -0,\n\t"b.c": true\n}',
    '{"a":null}',
  ];
  assert.equal(comparer(JSON_LAYOUT, ['a', 'b.c'])(texts), texts.length);
});

test('JSON is scanned as deep as the limit, and no deeper', () => {
  const nesting = (levels) => `{"a":1,"z":${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}}`;
  const compare = comparer(JSON_LAYOUT, ['a']);
  assert.deepEqual(
    [64, 65, 100_000].map((levels) => compare([nesting(levels)])),
    [1, 0, 0],
  );
});

test('CSV, whole or damaged', () => {
  const layout = { format: 'csv', delimiter: ';', columns: ['a', 'b', 'c'] };
  const compare = comparer(layout, ['c', 'a', 'absent']);
  const cell = fc.oneof(
    awkward(' '),
    awkward(' ', '\n').map((text) => `"${text.replaceAll('"', '""')}"`),
  );
  let found = 0;
  const agrees = (cells, damaged) => {
    found += compare(damaged(cells.join(';')));
  };
  const damages = damage(...'"; \t\0\u00a0\u3000\ufeff');
  fc.assert(fc.property(fc.tuple(cell, cell, cell), damages, agrees), RUNS);
  assert.ok(found > RUNS.numRuns, `only ${found} rows took the fast path`);
});

test('ISO times, whole or damaged', () => {
  const parse = timeParser('iso', 'Asia/Kathmandu');
  const reader = new IsoTimeReader();
  const scan = (text) => {
    const units = Uint16Array.from(`${text}\0`, (unit) => unit.charCodeAt(0));
    return reader.read(units, new DataView(units.buffer), 0, text.length);
  };
  const agrees = (timeMs, fraction, zone, damaged) => {
    const text = new Date(timeMs).toISOString().slice(0, 19) + fraction + zone;
    assert.equal(scan(text), Date.parse(text));
    for (const variant of damaged(text)) {
      if (!Number.isNaN(scan(variant))) assert.equal(scan(variant), parse(variant), variant);
    }
  };
  const property = fc.property(
    fc.integer({ min: -2e12, max: 5e12 }),
    fc.constantFrom('', '.5', '.007', '.999999999'),
    fc.constantFrom('Z', '+05:45', '-00:30'),
    damage(...'0123469x:-+.Z', '24', '60', '31'),
    agrees,
  );
  fc.assert(property, RUNS);
});
