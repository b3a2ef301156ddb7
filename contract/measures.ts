// The `measures` key of a consumer.
import * as z from 'zod';
import {
  isAdditive,
  kindsWhere,
  measureColumns,
  type Measure,
} from '../model/measures/measures.js';
import { RESERVED_COLUMNS, type WindowConsumer } from './contract.js';
import { at, type Problem } from './document.js';

const MEASURE_NAME = /^[A-Za-z]\w{0,99}$/;
const BARE = kindsWhere(({ input }) => input === 'none');
const OF_A_FIELD = kindsWhere(({ input }) => input !== 'none');
const FORMULAS = [...BARE, ...OF_A_FIELD.map((kind) => `${kind}(field)`)];

const MEASURE = new RegExp(
  String.raw`^(?:${BARE.map((kind) => String.raw`${kind}(?:\(\s*\*?\s*\))?`).join('|')}|(${OF_A_FIELD.join('|')})\(\s*(\S.*?)\s*\))$`,
);
export const measure = z
  .string()
  .regex(MEASURE, `expected ${FORMULAS.slice(0, -1).join(', ')} or ${FORMULAS.at(-1)}.`);

export function toMeasure([name, formula]: [string, string]): Measure {
  const [kind] = formula.split('(');
  return { name, kind, field: MEASURE.exec(formula)![2] } as Measure;
}

export function* measureProblems({ measures, mode }: WindowConsumer): Iterable<Problem> {
  if (measures.length === 0) yield at(['measures'], 'is empty. Name one, or remove the key.');
  const taken = new Set(RESERVED_COLUMNS);
  for (const measure of measures) {
    const path = ['measures', measure.name];
    if (!MEASURE_NAME.test(measure.name)) {
      yield at(
        path,
        'the name becomes a column name. Start with a letter; use letters, digits and _.',
      );
    }
    for (const column of measureColumns(measure).map(({ name }) => name.toLowerCase())) {
      if (taken.has(column)) yield at(path, `rows already have a column "${column}". Rename it.`);
      taken.add(column);
    }
    if (mode === 'discarding' && !isAdditive(measure)) {
      yield at(
        path,
        `deltas of a ${measure.kind} do not add up, so it cannot have discarding panes. Use sink: keyed with accumulating panes, or ${kindsWhere((kind) => kind.isAdditive).join(' and ')} only.`,
      );
    }
  }
}
