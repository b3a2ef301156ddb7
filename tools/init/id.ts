// A wrong id discards events as copies, so one is proposed only if its name and its values agree.
import { plural, quoted } from '../../model/text.js';
import { best, type Field } from './fields.js';
import type { Sample } from './sample.js';
import { REVISION_WORDS, type Times } from './times.js';

const ID_WORDS = /(\b|event|message|row)(id|uuid|guid)$/;
const EVENT_ID = /^((\w+ )*(event|insert|record|row|line|log) ?)?(id|uuid|guid)$/;
const DEAL_ID =
  /\b(message|msg|transaction|txn|receipt|order|payment|invoice|trade|sale|click|impression) ?(id|uuid|guid)$/;
/** What carried an event: many events share an upload, and each delivery has a new lease. */
const CARRIER_WORDS =
  /\b(ack|lease|lock|handle|attempt|retry|retries|bundle|batch|upload|load|import|sync|job|run|file|offset|delivery)\b/;
const OWNER_WORDS =
  /\b(user|customer|client|account|member|visitor|anonymous|device|sensor|session|trace|correlation|parent|product|item|sku|store|shop|tenant)\b/;
const LINE_WORDS = /\b(line|position)( (no|number|id|item|item id))?$/;
/** With fewer records, any field may be unique by chance. */
const RECORDS_AS_PROOF = 100;

export interface IdGuess {
  fields: Field[];
  /** Why it is only suggested. */
  doubt?: string;
  /** The field that may say which of an id's records is the latest. */
  revision?: Field;
  warning?: string;
}

export function guessId(sample: Sample, times: Times, arrival?: Field): IdGuess | undefined {
  const { fields, records } = sample;
  const timeNames = times.others.flatMap((time) => [time, ...time.parts]).map(({ name }) => name);
  const candidates = fields.filter(
    ({ words, present, distinct }) =>
      ID_WORDS.test(words) && present.length > records * 0.9 && distinct * 4 >= records,
  );
  // A copy may be stamped and wrapped anew, and still be a copy.
  const contentFor = (id: Field) =>
    fields.filter(
      (field) =>
        !timeNames.includes(field.name) &&
        !CARRIER_WORDS.test(field.words) &&
        (field.isInBody || !id.isInBody),
    );
  const lineNumber = fields.find(({ words }) => LINE_WORDS.test(words));
  const revisions = [
    ...fields.filter(({ words }) => REVISION_WORDS.test(words)),
    arrival ?? [],
  ].flat();

  const judge = (id: Field): IdGuess => {
    const { words } = id;
    const isNamed = EVENT_ID.test(words) || DEAL_ID.test(words);
    if (CARRIER_WORDS.test(words)) {
      return { fields: [id], doubt: 'it seems to name an upload or a delivery, not an event' };
    }
    if (!isNamed && OWNER_WORDS.test(words)) {
      return { fields: [id], doubt: 'it seems to name something that can have many events' };
    }
    const conflicts = conflictsOf([id], contentFor(id));
    if (conflicts.length === 0) {
      const isProved = isNamed || id.distinct >= RECORDS_AS_PROOF;
      return {
        fields: [id],
        doubt: isProved ? undefined : 'too few records show that it names one event',
      };
    }
    if (isNamed && lineNumber && conflictsOf([id, lineNumber], contentFor(id)).length === 0) {
      return { fields: [id, lineNumber] };
    }
    const { field, rows } = conflicts[0]!;
    const doubt = `${plural(conflicts.length, 'record')} of the sample would be lost as copies, though they differ, as in ${quoted(field.name)}`;
    const revision = revisions.find(({ values }) => values[rows[0]] !== values[rows[1]]);
    if (!isNamed && !REVISION_WORDS.test(revision?.words ?? '')) return { fields: [id], doubt };
    const mend = revision
      ? ` If the later ones are amendments, set events.id, and events.revision to ${quoted(revision.name)}.`
      : '';
    const warning = `${quoted(id.name)} repeats with other values, so it is not the id, and every record counts.${mend}`;
    return { fields: [id], doubt, revision, warning };
  };
  const guesses = candidates.map(judge);
  return best(guesses, ({ fields: [id], doubt, revision, warning }) => {
    const rank = Number(EVENT_ID.test(id!.words)) + Number(DEAL_ID.test(id!.words)) / 2;
    // An envelope's id is new for each amendment, and would hide them.
    const weight = doubt === undefined || (revision && id!.isInBody) ? 8 : warning ? 4 : 0;
    return weight + 2 * Number(id!.isInBody === true) + rank;
  });
}

/** Each record that has an earlier one's id and other content. */
function conflictsOf(id: Field[], content: Field[]) {
  const firstRows = new Map<string, number>();
  const conflicts: { field: Field; rows: [first: number, later: number] }[] = [];
  for (const row of id[0]!.values.keys()) {
    const parts = id.map(({ values }) => values[row]);
    if (parts.includes(null)) continue;
    const key = JSON.stringify(parts);
    const first = firstRows.get(key) ?? row;
    firstRows.set(key, first);
    const field = first < row && content.find(({ values }) => values[first] !== values[row]);
    if (field) conflicts.push({ field, rows: [first, row] });
  }
  return conflicts;
}
