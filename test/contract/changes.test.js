import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import {
  changesText,
  contractJsonSchema,
  OCCASIONS,
  refusedChanges,
} from '../../dist/contract/index.js';
import { parseContract } from '../../dist/index.js';
import { ROOT } from '../support/cli.js';

const MEASURES = { n: 'count', total: 'sum(v)' };
const REVISED = { events: { revision: 'r' } };
const deletedIf = (deleted) => ({ events: { revision: 'r', deleted } });

/** For each setting in the manual's table, and its qualifier: an edit, and any that comes before it. */
const EDITS = {
  retention: [{ retention: { ledger: '1d' } }],
  idleAfter: [{ watermark: { idleAfter: '2m' } }],
  whenAllIdle: [{ watermark: { whenAllIdle: 'advance' } }],
  partitions: [{ watermark: { partitions: ['a'] } }],
  basis: [{ watermark: { basis: 'arrival' } }],
  delay: [{ watermark: { delay: '1s' } }],
  sink: [{ sales: { sink: 'keyed' } }],
  allowedLateness: [{ sales: { allowedLateness: '1m' } }],
  earlyEvery: [{ sales: { earlyEvery: '1s' } }],
  lateEvery: [{ sales: { lateEvery: '1s' } }],
  tooLate: [{ sales: { tooLate: 'drop' } }],
  window: [{ sales: { window: '2h' } }],
  weekStart: [{ sales: { window: '1w', weekStart: 'sunday' } }, { sales: { window: '1w' } }],
  offset: [{ sales: { offset: '15m' } }],
  rolling: [{ sales: { rolling: ['3h'] } }],
  timeZone: [{ sales: { timeZone: 'Asia/Tokyo' } }],
  panes: [{ sales: { panes: 'discarding' } }],
  absence: [{ others: { silent: { absence: '2m' } } }],
  'ledger turned on': [{}, { ledger: false }],
  'ledger turned off': [{ ledger: false }],
  'consumers: one added': [{}, { others: {} }],
  'consumers: one removed': [{ others: {} }],
  'measures: one added': [{ sales: { measures: { ...MEASURES, top: 'max(v)' } } }],
  'measures: another order': [{ sales: { measures: { total: 'sum(v)', n: 'count' } } }],
  'measures: another field': [{ sales: { measures: { n: 'count', total: 'sum(w)' } } }],
  'measures: one removed, or of another kind': [
    { sales: { measures: { n: 'count', total: 'max(v)' } } },
  ],
  'key: other fields or values': [{ sales: { key: 'till' } }],
  'key: more or fewer fields': [{ sales: { key: ['store', 'till'] } }],
  'where: other fields or values': [{ sales: { where: { type: 'refund' } } }],
  'where: more or fewer fields': [{ sales: { where: {} } }],
  'events.id: other fields or values': [{ events: { id: 'uuid' } }],
  'events.id: more or fewer fields': [{ events: { id: ['id', 'till'] } }],
  'events.maxFutureSkew': [{ events: { maxFutureSkew: '2h' } }],
  'events.required': [{ events: { required: 'v' } }],
  'events.redact': [{ events: { redact: 'email' } }],
  'events.decimal': [{ events: { decimal: 'comma' } }],
  'events.arrival': [{ events: { arrival: 'a' } }],
  'events.sequence': [{ events: { sequence: 's' } }],
  'events.parent': [{ events: { parent: 'after' } }],
  'events.partition': [{ events: { partition: 'q' } }],
  'events.revision: another field or expression': [{ events: { revision: 'r2' } }, REVISED],
  'events.revision: added or removed': [REVISED],
  'events.deleted: another field or expression': [deletedIf('b'), deletedIf('a')],
  'events.deleted: added or removed': [deletedIf('a'), REVISED],
  'fields: one that no setting uses': [{ fields: { spare: 'a + 1' } }],
  'fields: one that feeds a key, a filter, a measure, the time or the id': [
    { fields: { v: 'w', w: 'a * 2' } },
    { fields: { v: 'w', w: 'a * 3' } },
  ],
  transform: [{ transform: 'new.js' }, { transform: 'old.js' }],
  'events.body': [{ events: { body: { field: 'data', encoding: 'json' } } }],
  'events.time': [{ events: { time: 'u' } }],
  'events.timeZone': [{ events: { timeZone: 'Asia/Tokyo' } }],
  'events.timeFormat: reads the old times differently': [{ events: { timeFormat: 'MM/dd/yyyy' } }],
  'events.timeFormat: reads them alike, or not at all': [{ events: { timeFormat: 'iso' } }],
};

function contractWith({
  events,
  watermark,
  sales,
  others = { silent: { absence: '1m' } },
  ...rest
} = {}) {
  const written = {
    events: { time: 't', timeFormat: 'dd/MM/yyyy', id: 'id', partition: 'p', ...events },
    watermark: { idleAfter: '1m', ...watermark },
    consumers: {
      sales: { key: 'store', where: { type: 'sale' }, window: '1h', measures: MEASURES, ...sales },
      ...others,
    },
    ...rest,
  };
  return parseContract(JSON.stringify(written), 'contract', (path) => `hash of ${basename(path)}`);
}

const rows = readFileSync(join(ROOT, 'docs/changes.md'), 'utf8')
  .split('\n')
  .filter((line) => line.startsWith('| `'))
  .flatMap((line) => {
    const [label, ...answers] = line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim());
    const qualifier = label.slice(label.lastIndexOf('`') + 1);
    return [...label.matchAll(/`(.+?)`/g)].map(([, setting]) => ({ setting, qualifier, answers }));
  });

test('the manual says which changes each way of going on accepts', () => {
  for (const { setting, qualifier, answers } of rows) {
    const [edit, earlier] = EDITS[setting + qualifier];
    const [before, after] = [contractWith(earlier), contractWith(edit)];
    const accepts = (occasion) => refusedChanges(occasion, before, after, Date.now()).length === 0;
    const found = OCCASIONS.map((occasion) => (accepts(occasion) ? 'yes' : 'no'));
    assert.deepEqual(found, answers, setting + qualifier);
  }
});

test("the manual's table has every key of a contract", () => {
  const { events, watermark, consumers, ...others } = contractJsonSchema().properties;
  const keys = [
    ...Object.keys(events.properties).map((key) => `events.${key}`),
    ...Object.keys({ ...watermark.properties, ...consumers.additionalProperties.properties }),
    ...Object.keys({ ...others, consumers }).filter((key) => key !== '$schema'),
  ];
  assert.deepEqual(new Set(rows.map(({ setting }) => setting)), new Set(keys));
});

test('a change of meaning is refused by the setting that it reaches, and names its cause', () => {
  const refused = (before, after) =>
    changesText(refusedChanges('resume', contractWith(before), contractWith(after), Date.now()));
  const net = (text, where = 'v > 0') => ({ fields: { v: text }, sales: { where } });
  assert.equal(refused(net('a*2', 'v>0'), net('(a * 2.0) // doubled', '(v > 0)')), '');
  assert.equal(refused(net('a'), net('a', 'v >= 0')), 'consumers.sales.where');
  assert.equal(
    refused(net('a'), net('b')),
    'consumers.sales.where (through fields.v), consumers.sales.measures.total (through fields.v)',
  );
  assert.equal(refused({ transform: 'a/one.js' }, { transform: 'b/one.js' }), '');
  assert.match(refused({}, { transform: 'one.js' }), /^events\.id \(through transform\)/);
});
