// The zone that a sample's times were written in.
import { quoted } from '../../model/text.js';
import { MINUTE_MS } from '../../model/time/duration.js';
import { operand } from '../../formats/events/operand.js';
import { printedTime } from '../../model/time/printed-time.js';
import { arrivalParser, timeParser } from '../../model/time/time-text.js';
import { namedClock } from '../../model/time/zone-names.js';
import { offsetFinder } from '../../model/time/zone.js';
import { lagsOf } from './arrival.js';
import { best, probes, shareOf, type Field } from './fields.js';
import type { Sample } from './sample.js';
import type { Times } from './times.js';

/** A populous zone for each set of clock rules. An offset fits several, and the first is taken. */
const ZONES = Object.entries({
  America:
    'New_York Chicago Denver Los_Angeles Sao_Paulo Mexico_City Bogota Phoenix Halifax Santiago Caracas Anchorage St_Johns',
  Europe: 'London Berlin Athens Moscow',
  Asia: 'Kolkata Shanghai Tokyo Dubai Karachi Dhaka Jakarta Jerusalem Tehran Kathmandu Yangon',
  Africa: 'Lagos Johannesburg Cairo',
  Australia: 'Sydney Brisbane Adelaide Darwin',
  Pacific: 'Auckland Honolulu',
}).flatMap(([area, cities]) => cities.split(' ').map((city) => `${area}/${city}`));

/** In the right zone, most events arrive about this soon after their time. */
const PROMPT = { fromMs: -2 * MINUTE_MS, toMs: 10 * MINUTE_MS };

export interface ZoneGuess {
  name: string;
  why: string;
  /** Whether the times cannot be read without it. Otherwise it only says where days begin. */
  readsTimes: boolean;
  warning?: string;
}

export function guessZone({ fields }: Sample, times: Times): ZoneGuess | undefined {
  const { time, timeFormat } = times;
  // A date is the same day in every zone.
  if (time.isDate) return undefined;
  const texts = probes(time.present);
  const holder = fields.find(holdsZones);
  const written = new Set(texts.map((text) => printedTime(text)?.zone));
  const [named] =
    written.size === 1 && !written.has(undefined)
      ? written
      : holder?.distinct === 1
        ? holder.present
        : [];
  const zones = named !== undefined && namedClock(named) ? [named, ...ZONES] : ZONES;
  const inferred = (name: string, why: string): ZoneGuess => {
    const warning = `The times are read as ${name}, since ${why}. If they were written in another zone, correct timeZone.`;
    return { name, why, readsTimes: true, warning };
  };

  const readIn = (zone: string) => {
    const parse = timeParser(timeFormat, zone);
    return shareOf(texts, (text) => !Number.isNaN(parse(text)));
  };
  const abbreviation = texts.map((text) => printedTime(text)?.abbreviation).find(Boolean);
  const reader = abbreviation && best(['UTC', ...zones], readIn)!;
  if (reader && reader !== 'UTC') return inferred(reader, `that is one meaning of ${abbreviation}`);

  const isLocal = isLocalIn(timeFormat);
  const witness = [times.givenArrival ?? [], times.arrivals]
    .flat()
    .find((field) => isLocal(field) !== isLocal(time));
  if (witness) {
    const promptIn = (zone: string) =>
      shareOf(lagsOf(times, witness, zone), (ms) => ms > PROMPT.fromMs && ms < PROMPT.toMs);
    const name = best(['UTC', ...zones], promptIn)!;
    const why = `${quoted(time.name)} then agrees with ${quoted(witness.name)}`;
    if (promptIn(name) > 0.5) {
      return name === 'UTC' ? { name, why, readsTimes: true } : inferred(name, why);
    }
  }
  if (!isLocal(time)) return zoneOfDays(texts, timeFormat, zones, named);
  if (/\b(utc|gmt)\b/.test(time.words))
    return { name: 'UTC', why: "as the time's name says", readsTimes: true };
  if (holder?.distinct === 1) return inferred(holder.present[0]!, `${quoted(holder.name)} says so`);
  const own =
    holder && `concat(${time.expression ?? operand(time.name)}, ' ', ${operand(holder.name)})`;
  return {
    name: 'UTC',
    why: 'the times name no zone: change this if they are local',
    readsTimes: true,
    warning:
      own &&
      `The times are read as UTC. If each is local to its ${quoted(holder.name)}, use a computed field as the time: ${JSON.stringify(own)}.`,
  };
}

function holdsZones({ present, values }: Field): boolean {
  const isZone = (text: string) => /^[A-Z]\w+\/[\w/+-]+$/.test(text) && !!namedClock(text);
  return present.length > values.length / 2 && shareOf(probes(present, 20), isZone) > 0.6;
}

function isLocalIn(format: string): (field: Field) => boolean {
  const [here, there] = [arrivalParser(format, 'UTC'), arrivalParser(format, 'Etc/GMT-9')];
  return ({ present }) => shareOf(probes(present), (text) => here(text) > there(text)) > 0.5;
}

/** For times that carry their offset, the zone whose clocks showed them. */
function zoneOfDays(
  texts: string[],
  format: string,
  zones: string[],
  named?: string,
): ZoneGuess | undefined {
  const parse = timeParser(format, 'UTC');
  const shown = texts
    .map((text) => ({ timeMs: parse(text), wallMs: printedTime(text)?.wallMs ?? parse(text) }))
    .filter(({ timeMs }) => !Number.isNaN(timeMs));
  const fits = (zone: string) => {
    const offsetAt = offsetFinder(zone);
    return shown.every(({ timeMs, wallMs }) => timeMs + offsetAt(timeMs) === wallMs);
  };
  const name = fits('UTC') ? zones.find((zone) => zone === named) : zones.find(fits);
  if (name === undefined || name === 'Etc/UTC') return undefined;
  const why =
    name === named ? 'the sample names it' : "it has the times' offset; other zones may too";
  return { name, why, readsTimes: false };
}
