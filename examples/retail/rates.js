// Rates are text, so that they stay exact. These are made up.
const EUROS_PER_UNIT = new Map([
  ['EUR', '1'],
  ['GBP', '1.17'],
]);

export default function withRate(receipt) {
  const rate = EUROS_PER_UNIT.get(receipt.currency);
  if (rate === undefined) throw new Error(`no rate for ${receipt.currency}`);
  return { ...receipt, eur_rate: rate };
}
