import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { folder, lines } from '../support/folder.js';
import { jsonLines } from '../support/cli.js';

const refusal = (message) => ({ exitCode: 2, message });

describe('a log that has been read', () => {
  /** What happens to a.log, which held 1 and 10; the files then named; and the right total. */
  const CASES = {
    grows: [(f) => f.append('a.log', lines(100)), ['a.log'], 111],
    'is named twice': [(f) => f.append('a.log', lines(100)), ['a.log', 'a.log'], 111],
    'is compressed': [(f) => f.gzip('a.log'), ['a.log.gz'], 11],
    'grows and is compressed': [
      (f) => (f.append('a.log', lines(100)), f.gzip('a.log')),
      ['a.log.gz'],
      111,
    ],
    'grows and is rotated': [
      (f) => (f.append('a.log', lines(100)), f.move('a.log', 'a.1'), f.write('a.log', lines(1000))),
      ['a.log', 'a.1'],
      1111,
    ],
    'is copied and truncated': [
      (f) => (f.copy('a.log', 'a.1'), f.write('a.log', lines(100))),
      ['a.1', 'a.log'],
      111,
    ],
    'is copied as it grows': [
      (f) => (f.append('a.log', lines(100)), f.copy('a.log', 'b'), f.append('a.log', lines(1000))),
      ['a.log', 'b'],
      1111,
    ],
    'has an older copy': [(f) => f.write('old', lines(1)), ['old'], 11],
    'is saved with other line ends, a mark and blank lines': [
      (f) => f.write('b', `\uFEFF${lines(1, 10, 100).replaceAll('\n', '\r\n\r\n')}`),
      ['b'],
      111,
    ],
    'is saved as UTF-16': [
      (f) => f.write('b', Buffer.from(`\uFEFF${lines(1, 10, 100)}`, 'utf16le')),
      ['b'],
      111,
    ],
  };
  for (const [title, [change, names, total]] of Object.entries(CASES)) {
    test(`counts once when it ${title}`, async (t) => {
      const f = folder(t);
      await f.read([f.write('a.log', lines(1, 10))]);
      change(f);
      await f.finish(names);
      assert.equal(await f.total(), total);
      assert.equal((await f.finish(names)).state, 'unchanged');
    });
  }

  test('counts once in an audit and in a repair, whatever copies are named', async (t) => {
    const f = folder(t);
    await f.finish([f.write('a', lines(1, 10))]);
    const later = jsonLines([{ t: 50, k: 'a', v: 100 }]);
    f.write('b', later);
    for (const name of ['a', 'b']) (f.copy(name, `${name}2`), f.gzip(`${name}2`));
    assert.equal((await f.audit(['a', 'a2.gz'])).published, 2);
    await f.repair({ input: ['b', 'b2.gz'] });
    assert.equal(await f.total(), 111);
  });
});

describe('a file that begins as one that was read, and then differs', () => {
  for (const [changedFiles, total] of [
    ['continue', 1011],
    ['new', 1112],
  ]) {
    test(`is refused until it is said to be ${changedFiles}`, async (t) => {
      const f = folder(t);
      await f.read([f.write('a', lines(1, 10))]);
      f.write('a', lines(1, 100, 1000));
      await assert.rejects(f.finish(['a']), refusal(/begins like .*--changed-files/));
      await f.finish(['a'], { changedFiles });
      assert.equal(await f.total(), total);
    });
  }

  test('is read whole when every event has an id', async (t) => {
    const f = folder(t, { events: { id: 'v' } });
    await f.read([f.write('a', lines(1, 10))]);
    await f.finish([f.write('a', lines(1, 100, 10))]);
    assert.equal(await f.total(), 111);
  });

  test('goes on where its footer stood', async (t) => {
    const f = folder(t);
    await f.read([f.write('a', 't,k,v\n1,a,1\nTotal,,1\n')]);
    f.write('a', 't,k,v\n1,a,1\n1,a,10\nTotal,,11\n');
    await f.read(['a'], { changedFiles: 'continue' });
    await f.finish(['a']);
    assert.equal(await f.total(), 11);
  });

  for (const [how, first, second] of [
    ['in a last row with no line break', '1,a,1\n1,a,10\n1,a,100\n', '1,a,1\n1,a,20'],
    ['after rows whose times are rejected', '9h00,a,1\n9h01,a,10\n', '9h00,a,1\n9h02,a,100\n'],
  ]) {
    test(`is refused when it differs ${how}`, async (t) => {
      const f = folder(t);
      await f.read([f.write('a', `t,k,v\n${first}`)]);
      await assert.rejects(f.finish([f.write('b', `t,k,v\n${second}`)]), refusal(/begins like/));
    });
  }

  test('is another file if they share only lines that are no events', async (t) => {
    const f = folder(t);
    await f.read([f.write('a.csv', 't,k,v\nms,name,cents\n1,a,1\n')]);
    await f.finish([f.write('b.csv', 't,k,v\nms,name,cents\n1,a,10\n')]);
    assert.equal(await f.total(), 11);
  });
});

describe('a last record that is half-written', () => {
  const TORN = {
    'JSON Lines': [`${lines(1)}{"t":1,"k":"a","v":1`, '0}\n'],
    'JSON Lines, as the first record': ['{"t":1,"k":"a","v":1', `0}\n${lines(1)}`],
    'CSV, in its last cell': ['t,k,v\n1,a,1\n1,a,1', '0\n'],
    'CSV, in an earlier cell': ['t,k,v\n1,a,1\n1,', 'a,10\n'],
    'CSV, in a quoted cell of several lines': ['t,k,v,note\n1,a,1,\n1,a,10,"x\ny\n', 'z"\n'],
  };
  for (const [format, whole] of [
    ['CSV', 't,k,v,note\n1,a,1,tea\n1,a,10,café\n'],
    ['JSON Lines', `${lines(1)}{"t":1,"k":"a","v":10,"note":"café"}\n`],
  ]) {
    const bytes = Buffer.from(whole);
    const cut = bytes.indexOf('é') + 1;
    TORN[`${format}, inside a character`] = [bytes.subarray(0, cut), bytes.subarray(cut)];
  }
  for (const [where, [start, rest]] of Object.entries(TORN)) {
    test(`waits for the rest, in ${where}`, async (t) => {
      const f = folder(t);
      await f.read([f.write('a', start)]);
      assert.match(f.warnings.join(), /has no end yet/);
      f.append('a', rest);
      await f.finish(['a']);
      assert.deepEqual([await f.total(), await f.rejected()], [11, []]);
    });

    test(`is finished in a compressed copy, in ${where}`, async (t) => {
      const f = folder(t);
      await f.read([f.write('a', start)]);
      f.append('a', rest);
      f.gzip('a');
      await f.finish([f.write('a', jsonLines([{ t: 2, k: 'a', v: 100 }])), 'a.gz']);
      // A file that held nothing but a fragment is known by its name alone.
      const fragments = start.includes('\n') ? [] : ['incomplete'];
      assert.deepEqual([await f.total(), await f.rejected()], [111, fragments]);
    });

    test(`is finished, and read through a copy first, in ${where}`, async (t) => {
      const f = folder(t);
      await f.read([f.write('a', start)]);
      f.append('a', rest);
      f.copy('a', 'b');
      await f.finish(['b', 'a']);
      assert.deepEqual([await f.total(), await f.rejected()], [11, []]);
    });
  }

  for (const [row, total] of [
    ['1,a,1', 110],
    ['1,a,2', 112],
  ]) {
    test(`as the only row, ${row}, is a copy only if a file that was read begins so`, async (t) => {
      const f = folder(t);
      await f.read([f.write('a.csv', 't,k,v\n1,a,10\n1,a,100\n')]);
      await f.finish([f.write('b.csv', `t,k,v\n${row}`)]);
      assert.equal(await f.total(), total);
    });
  }

  test('is no new event in a copy, wherever the copy was cut', async (t) => {
    const header = 't,k,v,note\n';
    const whole = `${header}ms,name,cents,text\n${'1,a,10,hello\n'.repeat(40)}`;
    for (const row of [0, 1, 36]) {
      for (let cut = 1; cut < 13; cut++) {
        const f = folder(t);
        const copy = whole.slice(0, whole.indexOf('1,a') + 13 * row + cut);
        await f.finish([f.write('a', whole), f.write('b', copy)]);
        assert.equal(await f.total(), 400, copy);
      }
    }
  });

  test('is left to a longer copy that is named after it', async (t) => {
    for (const above of ['', '1,a,0\n']) {
      const f = folder(t);
      const whole = `t,k,v\n${above}1,a,10\n`;
      await f.finish([f.write('cut', whole.slice(0, -2)), f.write('whole', whole)]);
      assert.deepEqual([await f.total(), await f.rejected()], [10, []]);
      assert.equal((await f.finish(['cut', 'whole'])).state, 'unchanged');
    }
  });

  test('is not counted by a repair if it was cut inside a character', async (t) => {
    const f = folder(t);
    const whole = Buffer.from('t,k,v,note\n1,a,10,café\n');
    await f.finish([f.write('cut', whole.subarray(0, -2)), f.write('whole', whole)]);
    await f.repair({ rejected: true });
    assert.equal(await f.total(), 10);
  });

  test('is whole if a new file begins after it', async (t) => {
    const f = folder(t);
    await f.read([f.write('mon', 't,k,v\n1,a,1\n2,a,10'), f.write('tue', 't,k,v\n50,a,100\n')]);
    assert.equal(await f.total(), 11);
  });

  test('is taken from its archive, after it was given up', async (t) => {
    const f = folder(t);
    await f.read([f.write('a', 't,k,v\n1,a,1\n2,a,10')]);
    f.move('a', 'archived');
    await f.read([f.write('b', 't,k,v\n3,a,100\n')]);
    await f.finish(['archived', 'b']);
    assert.equal(await f.total(), 111);
  });

  test('lets the run end if it was taken, has grown, and is still the last', async (t) => {
    const f = folder(t);
    await f.read([f.write('a', 't,k,v\n1,a,1')]);
    await f.read([f.write('b', lines(100))]);
    f.append('a', '0\n');
    await f.read(['a'], { changedFiles: 'continue' });
    await f.finish(['a']);
    assert.equal(await f.total(), 101);
  });

  test('is rejected, once, when its file is rotated away', async (t) => {
    const f = folder(t);
    await f.read([f.write('a', TORN['JSON Lines'][0])]);
    await f.read([f.write('a', lines(100))]);
    await f.finish(['a']);
    assert.deepEqual([await f.total(), await f.rejected()], [101, ['incomplete']]);
  });

  test('is taken as whole when the run goes on without its unchanged file', async (t) => {
    const f = folder(t);
    await f.read([f.write('a.csv', 't,k,v\n1,a,1\n1,a,10')]);
    await f.finish([f.write('b', lines(100))]);
    assert.equal(await f.total(), 111);
  });

  test('stops the run if it was taken and then grows, and a repair does not add it again', async (t) => {
    const f = folder(t, { events: { required: ['note'] } });
    await f.read([f.write('a.csv', 't,k,note,v\n1,a,x,1\n1,a,,1')]);
    await f.read([f.write('b', jsonLines([{ t: 1, k: 'a', note: 'x', v: 100 }]))]);
    f.append('a.csv', '0\n1,a,x,1000\n');
    await assert.rejects(f.finish(['a.csv']), refusal(/has grown since.*--changed-files continue/));
    await f.finish(['a.csv'], { changedFiles: 'continue' });
    assert.deepEqual([await f.total(), await f.rejected()], [1101, ['missing_field']]);
    const { counted } = await f.repair({ rejected: true, mend: (c) => delete c.events.required });
    assert.equal(counted, 1);
  });

  test('is not what a stray quote makes of the rows below it', async (t) => {
    const f = folder(t);
    await f.read([f.write('a.csv', 't,k,v\n1,a,1\n1,"a,10\n1,a,100\n1,a,1000\n')]);
    const [{ counted, rejected }] = await f.show('health');
    assert.deepEqual([counted, rejected], [3, 1]);
  });
});

test('two stray quotes do not hide the rows between them in a cell', async (t) => {
  const f = folder(t);
  const real = '1,a,1,"1 High St, Town, County, UK\nand 2, 3, 4, 5"\n';
  const stray = '1,a,10,"rush\n1,a,100,x\n1,a,1000,pizza 12"\n';
  await f.finish([f.write('a', `t,k,v,note\n${real}${stray}`)]);
  const [{ message }] = await f.show('rejected', { consumer: undefined });
  assert.match(message, /Lines 4 to 6 .*stray quotes/);
  assert.equal(await f.total(), 1);
});

test('a clean copy is not taken for the rest of a file that holds only a row of units', async (t) => {
  const f = folder(t);
  const csv = (rows) => `t,k,v\nms,name,cents\n${'1,a,1\n'.repeat(rows)}`;
  await f.read([f.write('a', csv(50)), f.write('b', `${csv(0)}1,a,100`)]);
  await f.finish(['a', f.write('copy', csv(40)), 'b']);
  assert.equal(await f.total(), 150);
});

test('a file that has been read need not have a field that the contract gains', async (t) => {
  const f = folder(t);
  await f.read([f.write('a', lines(1))]);
  f.contract.consumers.main.measures.tips = 'sum(tip)';
  await f.finish(['a', f.write('b', { t: 50, k: 'a', v: 10, tip: 2 })]);
  assert.equal(await f.total(), 11);
});

describe('a run is not finalised while it knows of unread input', () => {
  const LATE = jsonLines([1, 50, 2, 51].map((t, at) => ({ t, k: 'a', v: 10 ** at })));
  const NEXT = jsonLines([{ t: 52, k: 'a', v: 10_000 }]);
  /** Each leaves input unread. Then the file to name, and the totals with and without it. */
  const CASES = {
    'the rest of a file that it stopped in': [(f) => f.read([f.write('a', LATE)]), 11_011, 10_011],
    'a file that it never reached': [
      (f) =>
        f.read([
          f.write('first', LATE.replace(/.*\n$/, '')),
          f.write('a', NEXT.replace('0000', '000')),
        ]),
      11_011,
      10_011,
    ],
    'what a file has gained': [
      async (f) => (await f.read([f.write('a', lines(1))]), f.append('a', lines(10))),
      10_011,
      10_001,
    ],
  };
  for (const [title, [leave, whole, abandoned]] of Object.entries(CASES)) {
    for (const abandon of [false, true]) {
      test(`${title}, until it is ${abandon ? 'abandoned' : 'named'}`, async (t) => {
        const f = folder(t, { main: { tooLate: 'fail' } });
        await leave(f);
        f.write('next', NEXT);
        await assert.rejects(
          f.finish(['next']),
          refusal(/a has not been read to the end.*--abandon/),
        );
        await f.finish(abandon ? ['next'] : ['a', 'next'], { abandon });
        assert.equal(await f.total(), abandon ? abandoned : whole);
        assert.deepEqual(await f.rejected(), abandon ? ['incomplete'] : []);
      });
    }
  }

  test('a file that it stopped at the end of is not unread once it is rotated', async (t) => {
    const f = folder(t, { main: { tooLate: 'fail' } });
    await f.read([f.write('a', LATE.replace(/.*\n$/, ''))]);
    f.move('a', 'a.1');
    await f.finish(['a.1', f.write('a', NEXT)]);
    assert.equal(await f.total(), 10_011);
  });

  test('a file that it never reached is still known when its torn first record has grown', async (t) => {
    const f = folder(t, { main: { tooLate: 'fail' } });
    await f.read([f.write('first', LATE), f.write('a', NEXT.slice(0, 9))]);
    f.append('a', NEXT.slice(9));
    f.move('a', 'a.1');
    await f.finish(['first', 'a.1']);
    assert.equal(await f.total(), 11_011);
  });
});

describe('a consumer that starts anew beside another', () => {
  const others = { other: { window: '1s' } };

  test('reads the named files from their start', async (t) => {
    const f = folder(t, { others });
    await f.read([f.write('a', lines(1, 10))]);
    f.contract.consumers.main.window = '20ms';
    f.append('a', lines(100));
    await f.finish(['a'], { fresh: ['main'] });
    assert.equal(await f.total(), 111);
    assert.equal((await f.show('results', { consumer: 'other' }))[0].count, 3);
    await f.audit(['a']);
  });

  test('does so with no new input', async (t) => {
    const f = folder(t, { others });
    await f.read([f.write('a', lines(1, 10))]);
    const [before] = await f.show('health');
    await f.read(['a'], { fresh: ['main'] });
    const [after] = await f.show('health');
    assert.notEqual(after.lineage_id, before.lineage_id);
    assert.equal(after.counted, 2);
  });

  test('can be repaired from the rows that were rejected before it began', async (t) => {
    const f = folder(t, { others, events: { required: ['note'] } });
    await f.read([f.write('a', jsonLines([{ t: 1, k: 'a', v: 1, note: 'x' }]) + lines(10))]);
    await f.read(['a'], { fresh: ['main'] });
    await f.finish(['a'], { fresh: ['main'] });
    await f.repair({ rejected: true, mend: (c) => delete c.events.required });
    assert.equal(await f.total(), 11);
  });
});
