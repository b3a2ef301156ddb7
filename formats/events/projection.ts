import { fieldsOf, measuresOf, namedFieldsOf, type Contract } from '../../contract/contract.js';
import { measuredFields } from '../../model/measures/measures.js';
import type { Rejection } from '../input.js';
import { byteLengthAt, type Spans } from '../spans.js';

export function keyTooLong(what: string): Rejection {
  return { reason: 'key_too_long', message: `The ${what} is over the limit of 1 KiB.` };
}

const ROLES = ['time', 'arrival', 'partition', 'sequence', 'parent', 'revision'] as const;

/** A slot that is filled from an expression. */
export interface ComputedSlot {
  slot: number;
  /** The field's, or the key's that has the condition. */
  name: string;
  /** Set if the slot has a text where this holds, and none elsewhere. */
  condition?: string;
  /** Set for an amount: the slot of the same field, in which a number always has a point. */
  twin?: number;
}

/** Where a contract's fields stand in a batch's `fields`. */
export class Projection {
  /** The fields that are read from the input, some of them only by expressions. */
  readonly inputs: string[];
  /** The fields of the first slots. Conditions and amounts come after them. */
  readonly names: string[];
  readonly computed: ComputedSlot[];
  readonly slots: number;
  /** -1 for what the contract does not name. `deleted` has a text where it holds. */
  readonly at: Record<(typeof ROLES)[number] | 'deleted', number>;
  readonly idAt: number[];
  readonly requiredAt: number[];
  /** Those of them that even a deletion must have: the id, and the other fields that `events` names. */
  private readonly requiredOfDeletionAt: number[];

  constructor(contract: Contract) {
    const { events, consumers, fields = {} } = contract;
    const isComputed = (name: string) => Object.hasOwn(fields, name);
    this.inputs = fieldsOf(contract);
    this.names = namedFieldsOf(contract);
    const conditions = new Map(consumers.map(({ condition }) => [condition, 'where']));
    conditions.set(events.deleted, 'events.deleted').delete(undefined);
    const amounts = new Set(consumers.map(measuresOf).flatMap(measuredFields).filter(isComputed));
    const unnamed = [
      ...[...conditions].map(([condition, name]) => ({ name, condition })),
      ...[...amounts].map((name) => ({ name, twin: this.slotOf(name) })),
    ];
    this.computed = [
      ...this.names.filter(isComputed).map((name) => ({ name, slot: this.slotOf(name) })),
      ...unnamed.map((one, index) => ({ ...one, slot: this.names.length + index })),
    ];
    this.slots = this.names.length + unnamed.length;
    const roles = ROLES.map((role) => [role, this.slotOf(events[role])]);
    const deleted = this.conditionSlotOf(events.deleted);
    this.at = { ...Object.fromEntries(roles), deleted } as Projection['at'];
    this.idAt = events.id.map(this.slotOf);
    this.requiredAt = events.required.map(this.slotOf);
    const named = [...Object.values(this.at), ...this.idAt];
    this.requiredOfDeletionAt = this.requiredAt.filter((slot) => named.includes(slot));
  }

  isDeletion(fields: readonly Spans[], row: number): boolean {
    return this.at.deleted >= 0 && byteLengthAt(fields[this.at.deleted]!, row) > 0;
  }

  requiredOf(fields: readonly Spans[], row: number): number[] {
    return this.isDeletion(fields, row) ? this.requiredOfDeletionAt : this.requiredAt;
  }

  readonly slotOf = (name?: string) => (name === undefined ? -1 : this.names.indexOf(name));

  /** The slot from which a measure reads a number. It has the decimal mark of the batch's file. */
  readonly amountSlotOf = (name: string) =>
    this.computed.find((one) => one.name === name && one.twin !== undefined)?.slot ??
    this.slotOf(name);

  conditionSlotOf(text: string | undefined): number {
    return this.computed.find(({ condition }) => condition && condition === text)?.slot ?? -1;
  }
}

/** The values of several fields as one text. All values are text, as they are in a CSV file. */
export function joinedText(values: readonly string[]): string {
  return values.length <= 1 ? (values[0] ?? '') : JSON.stringify(values);
}
