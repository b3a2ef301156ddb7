import { inputsOf } from '../model/measures/measures.js';
import { REVISION_VALUES } from '../model/revisions.js';
import { hasResults, measuresOf, type Consumer, type Contract } from './contract.js';

/** To an absence consumer, any revision is only a sign of life. */
export function hasRevisions({ events }: Contract, consumer: Consumer): boolean {
  return events.revision !== undefined && hasResults(consumer);
}

/** The names of an event's `values`: the inputs of the measures, and then its revision. */
export function valueNamesOf(contract: Contract, consumer: Consumer): string[] {
  const inputs = inputsOf(measuresOf(consumer)).map(({ name }) => name);
  return hasRevisions(contract, consumer) ? [...inputs, ...REVISION_VALUES] : inputs;
}
