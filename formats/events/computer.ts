import type { Contract } from '../../contract/contract.js';
import { Formulas, type Formula } from '../../model/expressions/formulas.js';
import { formatDecimal } from '../../model/decimal.js';
import { isNumber, Reader } from '../../model/expressions/values.js';
import { spelledAs, type NumberStyle } from '../numbers.js';
import type { ComputedSlot, Projection } from './projection.js';
import type { Uncomputed } from './scan.js';
import type { TextBuffer } from './text-buffer.js';
import type { Rejection } from '../input.js';
import { byteLengthAt, setSpan, spansFor, type Spans } from '../spans.js';
import { Cell, type CellOptions } from '../computed/cell.js';
import { Cursor, inputField } from '../computed/input-field.js';
import { FileNotation } from '../computed/notation.js';

/** A batch whose input fields have been found. */
export interface Computing {
  length: number;
  buffer: TextBuffer;
  style: NumberStyle;
  /** For each of `fieldsOf(contract)`. */
  inputs: Spans[];
  /** For each slot. Those that are computed are blank. */
  fields: Spans[];
  unreadable: ReadonlyMap<number, Rejection>;
}

interface Output extends ComputedSlot {
  cell: Cell;
}

/** Fills the slots of a contract's computed fields and conditions. */
export class Computer {
  private readonly cursor = new Cursor();
  private readonly notation;
  /** Each comes after those that it reads. */
  private readonly cells: Cell[] = [];
  private readonly fieldCells = new Map<string, Cell>();
  private readonly inputFields;
  private readonly outputs: Output[];

  constructor(
    private readonly contract: Contract,
    private readonly projection: Projection,
  ) {
    const formulas = new Formulas(contract.fields);
    const { computed, inputs } = projection;
    const texts = [
      ...Object.values(contract.fields ?? {}),
      ...computed.flatMap((one) => one.condition ?? []),
    ];
    this.notation = new FileNotation(texts);
    this.inputFields = inputs.map((_, input) => inputField(this.cursor, input));
    const conditions = computed.map(({ condition }) => condition && formulas.condition(condition));
    const usages = computed.map(({ name }, index) =>
      conditions[index] ? conditions[index].usage : formulas.usageOf(name),
    );
    for (const [name, formula] of formulas.fields) {
      if (!usages.some((usage) => usage.computed.has(name))) continue;
      const isWritten = computed.some((slot) => slot.name === name);
      this.fieldCells.set(name, this.addCell(formula, { name, isWritten, isCondition: false }));
    }
    this.outputs = computed.map((slot, index) => {
      const options = { name: slot.name, isWritten: false, isCondition: true };
      const condition = conditions[index];
      const cell = condition ? this.addCell(condition, options) : this.fieldCells.get(slot.name)!;
      return { ...slot, cell };
    });
  }

  compute({ length, buffer, style, inputs, fields, unreadable }: Computing): Uncomputed {
    const { cursor, cells } = this;
    Object.assign(cursor, { bytes: buffer.bytes, inputs, hasPlainNumbers: style.isPlain });
    this.notation.style = style;
    const outputs = style.isPlain ? this.withoutTwins(fields) : this.outputs;
    const yes = spansFor(1);
    buffer.put('true', yes, 0);
    const uncomputed: Uncomputed = new Map();
    for (let row = 0; row < length; row++) {
      if (unreadable.size > 0 && unreadable.has(row)) continue;
      cursor.row = row;
      cursor.turn++;
      for (const cell of cells) cell.evaluate();
      for (const { cell, name, slot, condition, twin } of outputs) {
        const { value } = cell;
        const isTextAmount = twin !== undefined && typeof value === 'string';
        const fault = cell.fault ?? (isTextAmount ? this.notation.doubtOf(name, value) : undefined);
        const spans = fields[slot]!;
        if (fault) uncomputed.set(row, { ...uncomputed.get(row), [twin ?? slot]: fault });
        else if (value === null) continue;
        else if (condition !== undefined) {
          if (value) setSpan(spans, row, yes[0]!, yes[1]!);
        } else if (!isNumber(value)) buffer.put(cell.text!, spans, row);
        else if (twin === undefined) buffer.putDecimal(value, spans, row);
        else buffer.put(spelledAs(style, formatDecimal(value)), spans, row);
      }
    }
    return uncomputed;
  }

  /** Where numbers have a plain point, an amount is the same column as its field. */
  private withoutTwins(fields: Spans[]): Output[] {
    for (const { slot, twin } of this.outputs) if (twin !== undefined) fields[slot] = fields[twin]!;
    return this.outputs.filter(({ twin }) => twin === undefined);
  }

  private addCell(formula: Formula, options: Omit<CellOptions, 'isSecret'>): Cell {
    const { cursor } = this;
    const { inputs } = this.projection;
    const own = [...formula.usage.inputs].map((name) => inputs.indexOf(name));
    const inputBytes = () =>
      own.reduce((sum, input) => sum + byteLengthAt(cursor.inputs[input]!, cursor.row), 0);
    const field = (name: string) =>
      this.fieldCells.get(name)?.operation ?? this.inputFields[inputs.indexOf(name)]!;
    const scope = { field, reader: new Reader(this.notation, inputBytes) };
    const isSecret = this.contract.events.redact.length > 0;
    const cell = new Cell(formula, scope, { ...options, isSecret });
    this.cells.push(cell);
    return cell;
  }
}
