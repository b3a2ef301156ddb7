// What `events.redact` means for the fields that a contract reads.
import { Formulas } from '../model/expressions/formulas.js';
import type { Usage } from '../model/expressions/usage.js';
import { inputsOf, measuredFields } from '../model/measures/measures.js';
import { measuresOf, sharedFieldsOf, type Contract } from './contract.js';
import { at, type Problem } from './document.js';

/** Whether one is the other or a part of it. An index is no step: redacting goes through lists. */
function overlap(a: string, b: string): boolean {
  const [one, other] = [a, b].map((path) => `${path.replace(/\.\d+(?=\.|$)/g, '')}.`);
  return one!.startsWith(other!) || other!.startsWith(one!);
}

/** The redacted field that a value could give away, if any. */
export function redactedIn({ read, passed }: Usage, { events }: Contract): string | undefined {
  const { redact, body } = events;
  const paths = [...read, ...passed];
  if (body && paths.some((path) => overlap(path, body.field))) return redact[0];
  // A CSV header matches in any letter case.
  const loose = (name: string) => name.toLowerCase().replace(/[\s_-]+/g, '_');
  return redact.find((name) => paths.some((path) => overlap(loose(path), loose(name))));
}

export function* redactionProblems(contract: Contract): Iterable<Problem> {
  const { events, consumers } = contract;
  const formulas = new Formulas(contract.fields);
  const problem = (message: string) => at(['events', 'redact'], message);
  const stored = [
    ...sharedFieldsOf({ ...events, required: [] }),
    ...consumers.flatMap((one) => [...one.key, ...measuredFields(measuresOf(one))]),
  ];
  for (const name of new Set(stored)) {
    const leak = redactedIn(formulas.usageOf(name), contract);
    if (leak === undefined) continue;
    const through = `${name}.`.startsWith(`${leak}.`) ? name : `${leak}" in "${name}`;
    yield problem(
      `"${through}" would still be stored, as a time, id, key or measure. Use another field there, or do not redact it.`,
    );
  }
  for (const name of events.redact.filter((one) => formulas.fields.has(one))) {
    yield problem(`"${name}" is computed, so no payload has it. Name the fields that it reads.`);
  }
}

/** Whether a stored payload may lack what the contract needs in order to read it again. */
export function needsRedacted(contract: Contract): boolean {
  const { events, consumers } = contract;
  const { redact, body, deleted } = events;
  if (redact.length === 0) return false;
  if (contract.transform || redact.some((name) => body && overlap(name, body.field))) return true;
  const formulas = new Formulas(contract.fields);
  const conditions = [deleted, ...consumers.map(({ condition }) => condition)];
  const names = consumers.flatMap((one) => [
    ...[...one.key, ...inputsOf(measuresOf(one)).map(({ field }) => field)],
    ...one.where.map(({ field }) => field).filter((field) => formulas.fields.has(field)),
  ]);
  const usages = [
    ...conditions.flatMap((text) => (text === undefined ? [] : formulas.condition(text).usage)),
    ...[...sharedFieldsOf({ ...events, required: [] }), ...names].map((name) =>
      formulas.usageOf(name),
    ),
  ];
  return usages.some((usage) =>
    redactedIn({ ...usage, read: new Set([...usage.read, ...usage.optional]) }, contract),
  );
}
