import { test } from 'node:test';
import { playSequences } from '../support/operations/sequences.js';

test('after any sequence of appends, tears, rotations, kills, changes and repairs, each event counts once', async () => {
  await playSequences({ numRuns: 60, seed: 1 });
});
