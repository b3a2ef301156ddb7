import type { Consumer } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';
import { findNamed } from '../../contract/suggest.js';

/** The consumer of that name, or the only one. */
export function pickConsumer(consumers: readonly Consumer[], name: string | undefined): Consumer {
  if (name !== undefined) return findNamed(consumers, name, 'There is no consumer');
  if (consumers.length === 1) return consumers[0]!;
  const names = consumers.map((consumer) => consumer.name);
  throw new UsageError(`Choose a consumer with --consumer: ${names.join(', ')}.`);
}
