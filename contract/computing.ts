// The keys that compute: `fields`, `events.deleted`, and `where` as an expression.
import { FieldError, Formulas } from '../model/expressions/formulas.js';
import { ExpressionError } from '../model/expressions/syntax.js';
import type { Contract } from './contract.js';
import { at, type Path, type Problem } from './document.js';
import { suggest } from './suggest.js';

const MAX_FIELDS = 200;

export function* expressionProblems({ fields, events, consumers }: Contract): Iterable<Problem> {
  if (Object.keys(fields ?? {}).length > MAX_FIELDS) {
    yield at(['fields'], `has over ${MAX_FIELDS} fields. Use a transform for so many.`);
    return;
  }
  let formulas: Formulas;
  try {
    formulas = new Formulas(fields);
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    yield problemAt(['fields', error.field], error.cause);
    return;
  }
  const conditions: [Path, string | undefined][] = [
    [['events', 'deleted'], events.deleted],
    ...consumers.map(({ name, condition }): [Path, string | undefined] => [
      ['consumers', name, 'where'],
      condition,
    ]),
  ];
  for (const [path, text] of conditions) {
    try {
      if (text !== undefined) formulas.condition(text);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      yield problemAt(path, error);
    }
  }
}

function problemAt(path: Path, { message, offset, misspelt }: ExpressionError): Problem {
  const hint = misspelt ? ` ${suggest(misspelt.word, misspelt.choices)}` : '';
  return { path, message: message + hint, offset };
}
