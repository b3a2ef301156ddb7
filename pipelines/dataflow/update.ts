import { isDeepStrictEqual } from 'node:util';
import { addedMeasures, breakingChanges, breakingEventChanges } from '../../contract/changes.js';
import { isWindowed, type Consumer, type Contract } from '../../contract/contract.js';
import { UsageError } from '../../contract/errors.js';

/** Buffered events hold these by position, and ids already seen must keep their meaning. */
const BUFFERED_FIELDS = ['arrival', 'id', 'partition', 'sequence', 'parent'] as const;

/** An update hands over open windows and buffered events, which must still fit the new graph. */
export function checkUpdate(before: Contract, after: Contract): void {
  const changed = new Set([
    ...breakingEventChanges(before, after, Date.now()),
    ...differences(before.events, after.events, BUFFERED_FIELDS).map((name) => `events.${name}`),
    ...(before.ledger && !after.ledger ? ['ledger'] : []),
    ...before.consumers.flatMap((was) => {
      const is = after.consumers.find(({ name }) => name === was.name);
      if (!is) return [`consumers.${was.name} (removed)`];
      return stateChanges(was, is).map((setting) => `consumers.${was.name}.${setting}`);
    }),
  ]);
  if (changed.size === 0) return;
  throw new UsageError(
    `The running job's state does not fit a change to ${[...changed].join(', ')}. ` +
      'Stop it with `latemark drain`, then submit without --update.',
  );
}

function stateChanges(before: Consumer, after: Consumer): string[] {
  const [was, is] = [stateShapeOf(before), stateShapeOf(after)];
  const measures = [...breakingChanges(before, after)];
  measures.push(...addedMeasures(before, after).map((name) => `measures.${name}`));
  // Totals are saved in the order of the measures.
  const order = (one: Consumer) => (isWindowed(one) ? one.measures.map(({ name }) => name) : []);
  if (measures.length === 0 && !isDeepStrictEqual(order(before), order(after))) {
    measures.push('measures (their order)');
  }
  return [...measures, ...differences(was, is, Object.keys(was) as (keyof typeof was)[])];
}

/** The delay and the lateness are part of each saved window's bounds. */
function stateShapeOf(consumer: Consumer) {
  const windowed = isWindowed(consumer) ? consumer : undefined;
  return {
    basis: consumer.watermark.basis,
    delay: consumer.watermark.delayMs,
    allowedLateness: consumer.allowedLatenessMs,
    earlyEvery: windowed?.early,
    lateEvery: windowed?.late,
    tooLate: consumer.tooLate,
  };
}

function differences<T, Name extends keyof T>(was: T, is: T, names: readonly Name[]): Name[] {
  return names.filter((name) => !isDeepStrictEqual(was[name], is[name]));
}
