/** What `latemark show` prints. */
export const REPORTS = [
  ...(['results', 'rolling', 'panes', 'late', 'rejected', 'alerts', 'alert-versions'] as const),
  ...(['corrections', 'ledger', 'partitions', 'health'] as const),
];

export type Showable = (typeof REPORTS)[number];
