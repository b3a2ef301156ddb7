import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { BlockPacker, unpackBlock } from '../../dist/store/index.js';
import { positionText } from '../../dist/transforms/index.js';
import { RUNS } from '../support/fuzz.js';

const text = fc.oneof(
  fc.constantFrom('', 'a', '\ufeffa', '😀', 'x'.repeat(126), 'é'.repeat(20_000)),
  fc.string({ unit: 'binary' }),
);
const [textOrNull, numberOrNull] = [text, fc.maxSafeInteger()].map((one) =>
  fc.option(one, { freq: 2 }),
);
const columns = (names, value) => Object.fromEntries(names.split(' ').map((name) => [name, value]));
const entry = fc.record(
  {
    ...columns('consumer lineage_id run_id', fc.constant('c')),
    ...columns('source position fate', text),
    ...columns('id key partition sequence parent measure_values held_by route', textOrNull),
    ...columns('ordinal event_time arrival_time window_start window_end', numberOrNull),
    ...columns('clock watermark', numberOrNull),
  },
  { noNullPrototype: true },
);

test('each block of a packer unpacks to the entries that it was given', () => {
  const blocks = fc.array(fc.array(entry, { minLength: 1 }), { minLength: 1, maxLength: 3 });
  const property = fc.property(blocks, (lists) => {
    const packer = new BlockPacker();
    for (const entries of lists) {
      for (const one of entries) packer.add(one);
      assert.deepEqual(
        unpackBlock({ ...packer.take(), written_at: 1 }),
        entries.map((one) => ({ ...one, written_at: 1 })),
      );
    }
  });
  fc.assert(property, { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 10) });
});

test('a position is spelled as String spells it', () => {
  const count = fc.oneof(fc.nat(3000), fc.nat(), fc.maxSafeNat());
  fc.assert(
    fc.property(count, (value) => assert.equal(positionText(value), String(value))),
    RUNS,
  );
});
