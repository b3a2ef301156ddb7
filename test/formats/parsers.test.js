// Each parser of ours against a library that does the same job.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parse as parseCsv } from 'csv-parse/sync';
import fc from 'fast-check';
import { LatemarkError } from '../../dist/index.js';
import { fieldReader, splitRow } from '../../dist/formats/index.js';
import { batchesOf } from '../../dist/sources/index.js';
import { awkward, jsonRecord, RUNS } from '../support/fuzz.js';
import { contractOf } from '../support/run.js';

const contract = contractOf({ events: { time: 't' }, consumers: { main: { window: '1m' } } });

async function recordsOf(content, cuts) {
  const bytes = Buffer.from(content);
  const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  async function* chunks() {
    for (const [index, end] of ends.entries()) yield bytes.subarray(ends[index - 1] ?? 0, end);
  }
  const records = [];
  for await (const batch of batchesOf(chunks(), 'input', { contract }))
    records.push(...batch.records);
  return records;
}

const cuts = fc.array(fc.nat(), { maxLength: 8 });

test('JSON numbers keep every digit, and lose only their spelling', () => {
  const text = '{"a":9007199254740993,"b":12.50,"c":-0.0,"d":{"e":[1e2]}}';
  assert.deepEqual(fieldReader({ format: 'json' }, ['a', 'b', 'c', 'd.e'])(text), [
    '9007199254740993',
    '12.5',
    '0',
    '["100"]',
  ]);
});

test('JSON Lines, an array and indented objects give the same records, however chunked', () => {
  const styles = fc.constantFrom(
    (all) => all.map((one) => JSON.stringify(one)).join('\r\n'),
    (all) => JSON.stringify(all),
    (all) => JSON.stringify(all, null, 2),
    (all) => all.map((one) => JSON.stringify(one, null, '\t')).join('\n'),
  );
  const encodings = fc.constantFrom(
    (text) => text,
    (text) => `\ufeff${text}`,
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  );
  const same = async (records, style, encode, at) => {
    const all = JSON.parse(JSON.stringify(records.map((rest) => ({ t: 1, rest }))));
    const read = await recordsOf(encode(style(all)), at);
    assert.deepEqual(
      read.map(({ text }) => JSON.parse(text)),
      all,
    );
  };
  return fc.assert(
    fc.asyncProperty(
      fc.array(jsonRecord, { minLength: 1, maxLength: 5 }),
      styles,
      encodings,
      cuts,
      same,
    ),
    RUNS,
  );
});

test('CSV rows are those that csv-parse finds, however chunked', () => {
  const rows = fc.array(fc.tuple(fc.nat(99).map(String), awkward('\n', ' '), awkward('\n')), {
    maxLength: 6,
  });
  const same = async (cells, delimiter, at) => {
    const quote = (cell) => (/[",;\s]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const text = [['t', 'a', 'b'], ...cells]
      .map((row) => row.map(quote).join(delimiter))
      .join('\n');
    const read = (await recordsOf(text, at)).map((row) => splitRow(row.text, delimiter));
    assert.deepEqual(read, parseCsv(text, { delimiter }).slice(1));
  };
  return fc.assert(fc.asyncProperty(rows, fc.constantFrom(',', ';', '\t'), cuts, same), RUNS);
});

test('a line of a quoted cell that looks like JSON does not make the file JSON Lines', async () => {
  for (const row of ['1,"note:\n{""k"":1}\n",x', '1,"\n{ ""k"": 1 }\n",x', '1,"\n{",}']) {
    const records = await recordsOf(`t,a,b\n${row}\n2,,`, []);
    assert.deepEqual(
      records.map(({ text }) => text),
      [row, '2,,'],
    );
  }
});

test('any bytes give records or an explained error', () => {
  const starts = fc.constantFrom('', 't,a\n', '[{', '{"t":1}\n', '\x1f\x8b', '\xff\xfe');
  const noise = fc.oneof(
    fc.uint8Array({ maxLength: 60 }),
    awkward('\n', '\r').map((text) => Buffer.from(text.repeat(4))),
  );
  const survives = async (start, bytes, at) => {
    try {
      const records = await recordsOf(Buffer.concat([Buffer.from(start, 'latin1'), bytes]), at);
      for (const { text } of records) assert.ok(text.isWellFormed());
    } catch (error) {
      if (!(error instanceof LatemarkError)) throw error;
    }
  };
  return fc.assert(fc.asyncProperty(starts, noise, cuts, survives), RUNS);
});
