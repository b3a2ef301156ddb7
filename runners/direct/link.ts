import type { IOperator, Receiver } from '../sdk.js';
import type { Links } from '../step-context.js';

// The SDK's dispatch wraps, counts and labels each element at each step, which took a tenth of a
// run's time. Where the operators allow it, the direct runner calls them straight.

/** The SDK keeps a receiver's operators private. */
export function operatorsOf<Extra>(receiver: Receiver): (IOperator & Partial<Extra>)[] {
  return (receiver as unknown as { operators: (IOperator & Partial<Extra>)[] }).operators;
}

export function linksTo(receiver: Receiver, isFlatten: (transformId: string) => boolean): Links {
  const all = operatorsOf<Links & { receiver: Receiver }>(receiver).map((operator) =>
    isFlatten(operator.transformId) ? linksTo(operator.receiver!, isFlatten) : operator,
  );
  if (all.length === 1) return { take: all[0]!.take, takeStamped: all[0]!.takeStamped };
  const takes = all.flatMap(({ take }) => take ?? []);
  if (takes.length < all.length) return {};
  return {
    take(value, current) {
      for (const take of takes) take(value, current);
    },
  };
}
