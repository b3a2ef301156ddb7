import type { Dialect } from '../dialect.js';
import { datasetName, type Dataset } from './dataset.js';

const quote = (identifier: string) => `\`${identifier.replace(/[\\`]/g, '\\$&')}\``;

/** Tables are named in full, as a view's definition requires. */
export function googleSql(dataset: Dataset): Dialect {
  return {
    name: quote,
    relation: (name) => quote(`${datasetName(dataset)}.${name}`),
    aggregate: (kind, values) => `${kind.toUpperCase()}(${values})`,
    mean: (sum, count) => `SAFE_DIVIDE(${sum}, ${count})`,
    ratio: (dividend, divisor) => `SAFE_DIVIDE(${dividend}, ${divisor})`,
    millisBetween: (earlier, later) => `TIMESTAMP_DIFF(${later}, ${earlier}, MILLISECOND)`,
  };
}
