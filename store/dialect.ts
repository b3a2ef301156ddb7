/** What differs between the local store's SQL and BigQuery's. */
export interface Dialect {
  /** A column or an alias. */
  name(identifier: string): string;
  /** A table or a view. */
  relation(name: string): string;
  /** The exact SUM, MIN or MAX of NUMERIC values. */
  aggregate(kind: 'sum' | 'min' | 'max', values: string): string;
  /** An exact NUMERIC sum over a count, rounded to 9 places; null if the count is 0. */
  mean(sum: string, count: string): string;
  /** A FLOAT64 quotient; null if the divisor is 0. */
  ratio(dividend: string, divisor: string): string;
  /** Whole milliseconds from one TIMESTAMP to a later one. */
  millisBetween(earlier: string, later: string): string;
}

/** A constant of ours, or a name that the contract has validated. Users' text is a parameter. */
export function literal(word: string): string {
  if (!/^[\w-]*$/.test(word)) throw new Error(`${JSON.stringify(word)} cannot be a SQL literal.`);
  return `'${word}'`;
}
