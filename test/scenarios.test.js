import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { readScenario } from '../dist/cli/rehearse/action.js';
import { rehearse } from '../dist/tools/rehearse/rehearse.js';
import { ROOT } from './support/cli.js';

for (const folder of ['examples/scenarios', 'test/scenarios']) {
  for (const file of readdirSync(join(ROOT, folder))) {
    const scenario = readScenario(join(ROOT, folder, file));
    test(scenario.name, async () => {
      assert.notDeepEqual(scenario.expect, {});
      assert.deepEqual((await rehearse(scenario)).differences, []);
    });
  }
}
