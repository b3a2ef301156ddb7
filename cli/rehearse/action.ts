import { dirname, resolve } from 'node:path';
import { rehearse, type Rehearsal } from '../../tools/rehearse/rehearse.js';
import { parseScenario, type Scenario } from '../../tools/rehearse/scenario.js';
import { show } from '../../tools/show/show.js';
import { printLines, printRows } from '../common/output.js';
import { readContract, readDocument, transformLoader } from '../common/read-contract.js';
import { inert } from '../common/terminal.js';
import type { RehearseArgs } from './options.js';

export function readScenario(path: string): Scenario {
  const loadContract = (name: string) => readContract(resolve(dirname(path), name));
  return parseScenario(readDocument(path), path, loadContract, transformLoader(path));
}

async function playerOf(args: RehearseArgs): Promise<(scenario: Scenario) => Promise<Rehearsal>> {
  if (args.runner !== 'portable') return rehearse;
  const { rehearsePortably } = await import('../../tools/rehearse/portable.js');
  const service = (await import('../common/job-service.js')).jobServiceOf(args);
  return (scenario) => rehearsePortably(scenario, service);
}

export async function action(args: RehearseArgs): Promise<void> {
  const scenarios = args.scenarios.map(readScenario);
  const play = await playerOf(args);
  let [passed, failed] = [0, 0];
  for (const scenario of scenarios) {
    const { store, differences, departures = [] } = await play(scenario);
    const expectations = [scenario, ...scenario.steps.filter((step) => step.kind === 'expect')];
    const isChecked = expectations.some(({ expect }) => Object.keys(expect).length > 0);
    const verdict = differences.length > 0 ? 'FAIL' : isChecked ? 'ok' : 'ran (it expects nothing)';
    const remarks = [...differences, ...departures.map((departure) => `note: ${departure}`)];
    await printLines([`${verdict}  ${scenario.name}`, ...remarks.map((d) => `  ${d}`)].map(inert));
    if (args.rows || !isChecked) await printRows(await show(store, 'panes'), 'table');
    await store.close();
    if (differences.length > 0) failed++;
    else if (isChecked) passed++;
  }
  await printLines([`${passed} passed, ${failed} failed`]);
  if (failed > 0) process.exitCode = 1;
}
