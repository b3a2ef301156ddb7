import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import fc from 'fast-check';
import { CatchUp, SeenMessages, toDelivery } from '../../dist/sources/pubsub/index.js';

describe('catching up', () => {
  /** A reader that looks, and hears from Pub/Sub, every 500 ms. */
  function listen(catchUp, fromMs, toMs, seen = {}) {
    for (let nowMs = fromMs; nowMs <= toMs; nowMs += 500) {
      if (!seen.isUnreachable) catchUp.heard(nowMs);
      catchUp.look(nowMs, { isListening: true, ...seen });
    }
    return catchUp.isCaughtUp;
  }
  const WAIT_MS = 60_000;
  function caughtUpAt70s() {
    const catchUp = new CatchUp(0, WAIT_MS);
    assert.equal(listen(catchUp, 0, 70_000), true);
    return catchUp;
  }

  test('a silence shows that a backlog has been read only once it has lasted the whole wait', () => {
    const catchUp = new CatchUp(0, WAIT_MS);
    assert.equal(listen(catchUp, 0, 59_500), false);
    assert.equal(catchUp.readThroughMs, -Infinity);
    assert.equal(listen(catchUp, 60_000, 60_000), true);
    assert.equal(catchUp.readThroughMs, 0);
  });

  test('a restart waits for the leases of the process before it, however short the wait', () => {
    const catchUp = new CatchUp(0, 1000);
    catchUp.awaitLeases(0);
    assert.equal(listen(catchUp, 0, 11_500), false);
    assert.equal(listen(catchUp, 12_000, 12_000), true);
  });

  for (const [cause, seen] of [
    ['old messages', { oldestPublishMs: 0 }],
    ['full flow control', { isListening: false }],
    ['an outage', { isUnreachable: true }],
  ]) {
    test(`waits during ${cause}, and for the whole wait after`, () => {
      const catchUp = caughtUpAt70s();
      assert.equal(listen(catchUp, 70_500, 200_000, seen), false);
      assert.equal(listen(catchUp, 200_500, 259_500), false);
      assert.equal(listen(catchUp, 260_000, 260_500), true);
    });
  }

  test('fresh messages are no backlog', () => {
    assert.equal(listen(caughtUpAt70s(), 70_500, 71_000, { oldestPublishMs: 70_000 }), true);
  });

  test('one straggler holds the watermarks for twice its age', () => {
    const catchUp = caughtUpAt70s();
    assert.equal(listen(catchUp, 70_500, 70_500, { oldestPublishMs: 67_500 }), false);
    assert.equal(listen(catchUp, 71_000, 76_000), false);
    assert.equal(listen(catchUp, 76_500, 76_500), true);
  });

  test('a reader that was blocked does not take the silence for a quiet topic', () => {
    assert.equal(listen(caughtUpAt70s(), 200_000, 200_000), false);
  });

  test('what has been read is counted from the last answer from Pub/Sub', () => {
    const catchUp = caughtUpAt70s();
    listen(catchUp, 70_500, 75_000, { isUnreachable: true });
    assert.equal(catchUp.readThroughMs, 10_000);
  });
});

describe('message ids', () => {
  const HORIZON = { forMs: 60_000, maxIds: 1000 };

  function memoryState() {
    const state = { entries: [], bytesPut: 0 };
    state.put = (group, name, value) => {
      state.entries.push({ group, name, value });
      state.bytesPut += value.length;
    };
    state.drop = (group) => (state.entries = state.entries.filter((e) => e.group !== group));
    return state;
  }
  function restored(state) {
    const seen = new SeenMessages(HORIZON);
    for (const entry of state.entries) seen.restore(entry);
    return seen;
  }
  function pass(seen, state, seconds, isCaughtUp) {
    for (let second = 0; second < seconds; second++) {
      seen.age(1000, isCaughtUp);
      seen.save(state);
    }
  }

  test('are known for the whole horizon, and then leave no state', () => {
    const [seen, state] = [new SeenMessages(HORIZON), memoryState()];
    assert.equal(seen.add('a'), true);
    seen.save(state)();
    pass(seen, state, 60, true);
    assert.equal(seen.add('a'), false);
    pass(seen, state, 4, true);
    assert.deepEqual(state.entries, []);
    assert.equal(seen.add('a'), true);
  });

  test('that may be unacknowledged outlast any backlog', () => {
    const [before, state] = [new SeenMessages(HORIZON), memoryState()];
    before.add('a');
    before.save(state);
    const seen = restored(state);
    for (let id = 0; id < 5000; id++) {
      seen.add(String(id));
      seen.save(state)();
      seen.age(1000, false);
    }
    assert.equal(seen.add('a'), false);
    pass(seen, state, 64, true);
    assert.deepEqual(state.entries, []);
  });

  test('cost the same at each checkpoint, and are bounded', () => {
    const [seen, state] = [new SeenMessages(HORIZON), memoryState()];
    const costs = new Set();
    for (let id = 100_000; id < 120_000; id++) {
      seen.add(String(id));
      if (id % 10 < 9) continue;
      state.bytesPut = 0;
      seen.save(state)();
      costs.add(state.bytesPut);
    }
    assert.deepEqual([...costs], [91]);
    assert.equal(restored(state).add('119000'), false);
    assert.equal(restored(state).add('118900'), true);
  });

  test('are new exactly when no checkpoint before a crash held them', () => {
    const step = fc.oneof(fc.nat(120).map(String), fc.constantFrom('save', 'ack', 'crash'));
    const property = fc.property(fc.array(step, { maxLength: 400, size: 'max' }), (steps) => {
      const state = memoryState();
      let [seen, known, durable] = [restored(state), new Set(), new Set()];
      let confirm;
      for (const action of steps) {
        if (action === 'save') [confirm, durable] = [seen.save(state), new Set(known)];
        else if (action === 'ack') confirm = void confirm?.();
        else if (action === 'crash') [seen, known] = [restored(state), new Set(durable)];
        else {
          assert.equal(seen.add(action), !known.has(action));
          known.add(action);
        }
      }
    });
    fc.assert(property, { seed: 3, numRuns: 100 });
  });
});

test('a message that is not UTF-8 is rejected with its bytes intact', () => {
  const data = Buffer.from([0x7b, 0xff, 0xfe]);
  const message = { messageId: '7', publishTime: { seconds: '12', nanos: 345_999_999 }, data };
  const { record } = toDelivery({ ackId: 'x', message });
  assert.deepEqual(Buffer.from(record.text, 'base64'), data);
  assert.equal(record.rejection.reason, 'unreadable');
  assert.equal(record.arrivalMs, 12_345);
});
