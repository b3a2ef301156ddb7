import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { jsonLines, workspace } from '../support/cli.js';
import { start } from '../support/kill.js';
import { pick, runEvents } from '../support/run.js';
import { stored, storedSoFar } from '../support/stored.js';

const HOUR_MS = 3_600_000;
const EVENTS = { time: 't', arrival: 'a' };

describe('a quiet pipe whose contract names an arrival field', { concurrency: true }, () => {
  function heartbeat(t, watermark, ageMs) {
    const space = workspace(t);
    const contract = {
      events: EVENTS,
      watermark,
      consumers: { dead: { key: 'k', absence: '1s' } },
    };
    const run = start(['run', space.write('c.json', contract), '--input', '-'], { cwd: space.dir });
    t.after(() => run.child.kill('SIGKILL'));
    const timeMs = Date.now() - ageMs;
    run.child.stdin.write(jsonLines([{ k: 'pump', t: timeMs, a: timeMs }]));
    return { space, run };
  }

  for (const watermark of [{ basis: 'arrival' }, { idleAfter: '1s', whenAllIdle: 'advance' }]) {
    test(`raises a dead device's alert, with ${JSON.stringify(watermark)}`, async (t) => {
      const { space, run } = heartbeat(t, watermark, 0);
      await run.until('an alert', async () => (await storedSoFar(space, 'alerts')).length > 0);
      assert.doesNotMatch((await run.stop()).stderr, /replay/);
    });
  }

  test('raises none on a replay, and says so', async (t) => {
    const { space, run } = heartbeat(t, { basis: 'arrival' }, HOUR_MS);
    await run.until('a warning', () => /1h old when it was sent.*replay/.test(run.stderr));
    await run.stop();
    assert.deepEqual(await stored(space, 'alerts'), []);
  });
});

describe('an arrival ahead of the wall clock', () => {
  const contract = {
    events: EVENTS,
    watermark: { basis: 'arrival', delay: '1m' },
    consumers: { main: { window: '1m' } },
  };
  const stream = (fromMs) =>
    Array.from({ length: 20 }, (_, n) => ({ t: fromMs + n * 1000, a: fromMs + n * 1000 }));
  const fates = async (events) => {
    const { show } = await runEvents(contract, events);
    const [{ counted }] = await show('health');
    return [counted, pick(await show('rejected'), 'reason').flat()];
  };

  for (const at of [0, 5, 19]) {
    test(`is rejected and moves nothing, as event ${at + 1}`, async () => {
      const events = stream(Date.now() - HOUR_MS);
      events[at].a += 1000 * HOUR_MS;
      assert.deepEqual(await fates(events), [19, ['future_arrival']]);
    });
  }

  test('is taken where the whole stream is ahead, as a simulated one is', async () => {
    assert.deepEqual(await fates(stream(Date.now() + 1000 * HOUR_MS)), [20, []]);
  });
});
