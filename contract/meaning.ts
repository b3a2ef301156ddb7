// A field's name does not say what it holds: that rests on `fields`, `events.body` and `transform`.
import { isDeepStrictEqual } from 'node:util';
import { Formulas } from '../model/expressions/formulas.js';
import { meaningOf } from '../model/expressions/syntax.js';
import type { Usage } from '../model/expressions/usage.js';
import { hasResults, measuresOf, type Consumer, type Contract } from './contract.js';

/**
 * A contract to compare, never to run. Each field's name, and each condition, has gained all that
 * it is made from.
 */
export function spelledOut(contract: Contract): Contract {
  const { fields, transform, events, consumers } = contract;
  const formulas = new Formulas(fields);
  const withOrigin = (text: string, usage: Usage) =>
    JSON.stringify([text, formulas.meanings(usage), events.body, transform?.sha256]);
  const field = (name: string) => withOrigin(name, formulas.usageOf(name));
  const optional = (name?: string) => name && field(name);
  const condition = (text: string) => {
    const { expression, usage } = formulas.condition(text);
    return withOrigin(meaningOf(expression), usage);
  };
  const spellOut = (consumer: Consumer): Consumer => ({
    ...consumer,
    key: consumer.key.map(field),
    where: consumer.where.map((one) => ({ ...one, field: field(one.field) })),
    condition: consumer.condition && condition(consumer.condition),
    ...(hasResults(consumer) && {
      measures: consumer.measures.map((one) =>
        one.field === undefined ? one : { ...one, field: field(one.field) },
      ),
    }),
  });
  return {
    ...contract,
    events: {
      ...events,
      time: field(events.time),
      arrival: optional(events.arrival),
      id: events.id.map(field),
      partition: optional(events.partition),
      sequence: optional(events.sequence),
      parent: optional(events.parent),
      revision: optional(events.revision),
      deleted: events.deleted && condition(events.deleted),
    },
    consumers: consumers.map(spellOut),
  };
}

/** To compare how contracts read a consumer's events: which, under what keys, and with what values. */
export function readingOf(contract: Contract, consumer: Consumer) {
  const { events, consumers } = spelledOut({ ...contract, consumers: [consumer] });
  const [own] = consumers as [Consumer];
  const { key, where, condition } = own;
  return { selection: { events, key, where, condition }, measures: measuresOf(own) };
}

/** The keys whose change may have changed what fields hold. */
export function changedOrigins(before: Contract, after: Contract): string[] {
  const [was, is] = [new Formulas(before.fields).fields, new Formulas(after.fields).fields];
  const isRedefined = (name: string) => {
    const [old, now] = [was.get(name), is.get(name)].map((one) => one && meaningOf(one.expression));
    return old !== now;
  };
  return [
    ...(before.transform?.sha256 === after.transform?.sha256 ? [] : ['transform']),
    ...(isDeepStrictEqual(before.events.body, after.events.body) ? [] : ['events.body']),
    ...[...new Set([...was.keys(), ...is.keys()])]
      .filter(isRedefined)
      .map((name) => `fields.${name}`),
  ];
}
