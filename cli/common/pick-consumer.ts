import type { Consumer } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { suggest } from '../../contract/suggest.js';

/** The consumer of that name, or the only one. */
export function pickConsumer(consumers: readonly Consumer[], name: string | undefined): Consumer {
  const names = consumers.map((consumer) => consumer.name);
  const chosen =
    name === undefined && names.length === 1 ? consumers[0] : consumers[names.indexOf(name ?? '')];
  if (chosen) return chosen;
  throw new UsageError(
    name === undefined
      ? `Choose a consumer with --consumer: ${names.join(', ')}.`
      : `There is no consumer "${name}". ${suggest(name, names)}`,
  );
}
