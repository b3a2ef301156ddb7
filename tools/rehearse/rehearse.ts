import type { InputBatch } from '../../formats/input.js';
import { runLocally } from '../../pipelines/local/run.js';
import type { Signal } from '../../runners/direct/signals.js';
import type { Source } from '../../sources/source.js';
import { LocalStore } from '../../store/sqlite/store.js';
import { compareWith } from './expectation.js';
import type { Scenario } from './scenario.js';

export interface Rehearsal {
  /** Holds all that the scenario wrote. The caller closes it. */
  store: LocalStore;
  /** Empty if the scenario passed. */
  differences: string[];
  /** Off the direct runner: rows on the way to the same totals that only one runner wrote. */
  departures?: string[];
}

/** A source of signals that are known in advance. */
export function scriptedSource(signals: Iterable<Signal<InputBatch>>): Source {
  return {
    label: 'scenario',
    checkpointEveryMs: Infinity,
    restore() {},
    hasNewInput: () => true,
    signals: () => signals,
    save() {},
  };
}

/** Runs a scenario on the direct runner, into a store in memory. */
export async function rehearse(
  scenario: Scenario,
  { isExpanded = false } = {},
): Promise<Rehearsal> {
  const { contract, steps, isScripted } = scenario;
  const store = new LocalStore(':memory:', 'create');
  const differences: string[] = [];
  const waiting: Signal<InputBatch>[] = [];
  const play = (keepOpen: boolean) => {
    const source = scriptedSource(waiting.splice(0));
    const watermark = isScripted ? 'scripted' : 'tracked';
    return runLocally({ contract, store, source, keepOpen, watermark, isExpanded });
  };
  for (const [index, step] of steps.entries()) {
    if (step.kind === 'signal') waiting.push(step.signal);
    else await play(true);
    if (step.kind !== 'expect') continue;
    const found = await compareWith(store, step.expect, scenario.parseTime);
    differences.push(...found.map((difference) => `at step ${index + 1}, ${difference}`));
  }
  await play(false);
  differences.push(...(await compareWith(store, scenario.expect, scenario.parseTime)));
  return { store, differences };
}
