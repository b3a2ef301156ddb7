import { durationProblem, parseDuration } from '../../model/time/duration.js';
import { commentedYaml } from '../commented-yaml.js';

const DEFAULT_LATENESS = '1h';

export interface Question {
  text: string;
  /** What may be typed. */
  choices: string;
  /** The setting that an answer means; undefined if it is not an answer. */
  read(answer: string): string | undefined;
}

const yesOrNo = (answer: string, yes: string, no: string) =>
  /^y(es)?$/.test(answer) ? yes : /^no?$/.test(answer) ? no : undefined;

/** Their settings are `tooLate`, `allowedLateness` and `sink`. */
export const QUESTIONS: readonly Question[] = [
  {
    text: 'Does a missing event matter?',
    choices: 'yes or no',
    read: (answer) => yesOrNo(answer, 'divert', 'drop'),
  },
  {
    text: 'Can state be kept after a window ends, to revise it?',
    choices: 'yes, no, or for how long, such as 10m',
    read: (answer) => (durationProblem(answer) ? yesOrNo(answer, DEFAULT_LATENESS, '0') : answer),
  },
  {
    text: 'Does the sink overwrite a number, or add to it?',
    choices: 'overwrite or add',
    read(answer) {
      if (/^(o|overwrites?|keyed)$/.test(answer)) return 'keyed';
      return /^(a|adds?|additive)$/.test(answer) ? 'additive' : undefined;
    },
  },
];

/** The consumer that the answers call for, as lines of a contract. */
export function consumerFor([tooLate, lateness, sink]: readonly string[]): string {
  const matters = tooLate === 'divert';
  const revises = matters && parseDuration(lateness!) !== 0;
  const without = matters
    ? 'no state is kept, so the first answer is final'
    : 'nothing is worth a revision';
  return commentedYaml([
    ['consumers:'],
    ['  totals:'],
    ['    window: 1m', 'set your own, and add a key'],
    revises
      ? [
          `    allowedLateness: ${lateness}`,
          'a late event revises its window; latemark tune measures how long',
        ]
      : ['    allowedLateness: 0', without],
    [
      `    sink: ${sink}`,
      sink === 'keyed'
        ? 'each row is a total: 3,100 then 3,260'
        : 'each row is a change: 3,100 then +160',
    ],
    [
      `    tooLate: ${tooLate}`,
      matters
        ? 'a later event is kept whole for latemark repair'
        : 'a later event is dropped, and counted as such',
    ],
  ]);
}
