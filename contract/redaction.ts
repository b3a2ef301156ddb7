// What `events.redact` means for the fields that a contract reads.
import { Formulas } from '../model/expressions/formulas.js';
import { measuredFields } from '../model/measures/measures.js';
import {
  measuresOf,
  sharedFieldsOf,
  usagesOf,
  type Contract,
  type EventFields,
} from './contract.js';
import { at, type Problem } from './document.js';

/** Whether one is the other or a part of it. An index is no step: redacting goes through lists. */
function overlap(a: string, b: string): boolean {
  const [one, other] = [a, b].map((path) => `${path.replace(/\.\d+(?=\.|$)/g, '')}.`);
  return one!.startsWith(other!) || other!.startsWith(one!);
}

/** The redacted field that a value could give away, if any. */
function redactedIn(paths: string[], { redact, body }: Pick<EventFields, 'redact' | 'body'>) {
  if (body && paths.some((path) => overlap(path, body.field))) return redact[0];
  // A CSV header matches in any letter case.
  const loose = (name: string) => name.toLowerCase().replace(/[\s_-]+/g, '_');
  return redact.find((name) => paths.some((path) => overlap(loose(path), loose(name))));
}

/**
 * The stored fields that could give away a redacted one. It is not certain of a field of the input
 * that is only named alike: `host` may be an object with an `ip`, or text beside a `host.ip`.
 */
function* leaksOf({ events, consumers, fields }: Contract) {
  const formulas = new Formulas(fields);
  const stored = [
    ...sharedFieldsOf({ ...events, required: [] }),
    ...consumers.flatMap((one) => [...one.key, ...measuredFields(measuresOf(one))]),
  ];
  for (const name of new Set(stored)) {
    const { read, passed } = formulas.usageOf(name);
    const leak = redactedIn([...read, ...passed], events);
    if (leak === undefined) continue;
    const isRedacted = events.redact.some((one) => `${name}.`.startsWith(`${one}.`));
    const isCertain = isRedacted || formulas.fields.has(name) || events.body !== undefined;
    const what = isRedacted ? `"${name}"` : `"${leak}" in "${name}"`;
    const message = `${what} ${isCertain ? 'would' : 'may'} still be stored, as a time, id, key or measure. Use another field there, or do not redact it.`;
    yield { isCertain, message };
  }
}

export function* redactionCautions(contract: Contract): Iterable<string> {
  for (const { isCertain, message } of leaksOf(contract)) {
    if (!isCertain) yield `events.redact: ${message}`;
  }
}

export function* redactionProblems(contract: Contract): Iterable<Problem> {
  const { events, fields = {} } = contract;
  const problem = (message: string) => at(['events', 'redact'], message);
  for (const { isCertain, message } of leaksOf(contract)) if (isCertain) yield problem(message);
  for (const name of events.redact.filter((one) => Object.hasOwn(fields, one))) {
    yield problem(`"${name}" is computed, so no payload has it. Name the fields that it reads.`);
  }
}

/** Whether a payload from which `redact` was removed may lack what a contract makes of an event. */
export function needsRedacted(contract: Contract, redact: string[]): boolean {
  if (redact.length === 0) return false;
  const { body } = contract.events;
  if (contract.transform || redact.some((name) => body && overlap(name, body.field))) return true;
  const paths = usagesOf(contract).flatMap((one) => [...one.read, ...one.passed, ...one.optional]);
  return redactedIn(paths, { redact, body }) !== undefined;
}
