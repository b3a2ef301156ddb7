import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parseContract } from '../../dist/index.js';
import { compareRuns, parseScenario, rehearse } from '../../dist/tools/index.js';
import { ROOT } from '../support/cli.js';

for (const folder of ['examples/scenarios', 'test/scenarios']) {
  const read = (name) => readFileSync(join(ROOT, folder, name), 'utf8');
  for (const file of readdirSync(join(ROOT, folder))) {
    const scenario = parseScenario(read(file), file, (name) => parseContract(read(name)));

    test(scenario.name, async () => {
      assert.notDeepEqual(scenario.expect, {});
      assert.deepEqual((await rehearse(scenario)).differences, []);
    });

    // The expansion cannot record an event's watermark, which scenarios may expect.
    test(`${scenario.name}: the portable expansion gives the same rows`, async () => {
      const fast = await rehearse(scenario);
      const expanded = await rehearse(scenario, { isExpanded: true });
      assert.deepEqual(await compareRuns(scenario.contract, fast.store, expanded.store), {
        differences: [],
        departures: [],
      });
    });
  }
}
