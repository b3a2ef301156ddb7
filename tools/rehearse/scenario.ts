import * as z from 'zod';
import type { Contract } from '../../contract/contract.js';
import { SourceDocument, type Path } from '../../contract/document.js';
import { contractIn, type TransformLoader } from '../../contract/parse.js';
import { JSON_LAYOUT, type InputBatch } from '../../formats/input.js';
import { timeParser } from '../../model/time/time-text.js';
import type { Signal } from '../../runners/direct/signals.js';
import { REPORTS, type Showable } from '../show/reports.js';

/** A correction's cursor depends on the wall clock. */
const EXPECTABLE = REPORTS.filter((name) => name !== 'corrections');

/** For each report, its rows in any order. A row names only the fields that matter. */
export type Expectation = Partial<Record<Showable, Record<string, unknown>[]>>;

export type Step =
  | { kind: 'signal'; signal: Signal<InputBatch> }
  /** Stops the run and resumes it from its checkpoint. */
  | { kind: 'restart' }
  /** Checks the store as it stands. */
  | { kind: 'expect'; expect: Expectation };

export interface Scenario {
  name: string;
  contract: Contract;
  /** Whether `watermark` steps move the watermark, in place of the events. */
  isScripted: boolean;
  steps: Step[];
  /** Checked after the end of input. */
  expect: Expectation;
  /** Reads a time as the scenario writes them. */
  parseTime: (text: string) => number;
}

const time = z.union([z.string(), z.number()]);
const rows = z.array(z.record(z.string(), z.unknown())).optional();
const expectation = z.strictObject(Object.fromEntries(EXPECTABLE.map((name) => [name, rows])));

const step = z
  .strictObject({
    event: z.union([z.record(z.string(), z.unknown()), z.string()]).optional(),
    watermark: time.optional(),
    clock: time.optional(),
    restart: z.literal(true).optional(),
    expect: expectation.optional(),
  })
  .refine((given) => Object.keys(given).length === 1, {
    error: 'a step has exactly one of event, watermark, clock, restart and expect.',
  });

const scenarioSchema = z.strictObject({
  name: z.string().optional(),
  contract: z.union([z.string(), z.record(z.string(), z.unknown())], {
    error: 'expected a contract, or the path of one.',
  }),
  steps: z.array(step),
  expect: expectation.default({}),
});

/** `loadContract` reads a contract that the scenario names by its path. */
export function parseScenario(
  text: string,
  file: string,
  loadContract: (path: string) => Contract,
  loadTransform?: TransformLoader,
): Scenario {
  const document = new SourceDocument(text, file);
  const written = document.validate(scenarioSchema);
  const contract =
    typeof written.contract === 'string'
      ? loadContract(written.contract)
      : contractIn(document, written.contract, ['contract'], loadTransform);
  const parseTime = timeParser(contract.events.timeFormat, contract.events.timeZone);
  const timeAt = (path: Path, value: string | number) => {
    const timeMs = parseTime(String(value));
    if (!Number.isNaN(timeMs)) return timeMs;
    throw document.error([
      { path, message: `"${value}" is not a time in the contract's timeFormat.` },
    ]);
  };
  let arrivalMs: number | undefined;
  const steps = written.steps.map(({ event, watermark, clock, expect }, index): Step => {
    const signal = (given: Signal<InputBatch>) => ({ kind: 'signal', signal: given }) as const;
    if (expect) return { kind: 'expect', expect };
    if (watermark !== undefined) {
      return signal({ kind: 'watermark', progressMs: timeAt(['steps', index], watermark) });
    }
    if (clock !== undefined) {
      arrivalMs = timeAt(['steps', index], clock);
      return signal({ kind: 'quiet', clockMs: arrivalMs });
    }
    if (event === undefined) return { kind: 'restart' };
    const raw = typeof event === 'string' ? event : JSON.stringify(event);
    const records = [{ position: index + 1, text: raw, arrivalMs }];
    return signal({ kind: 'element', value: { source: 'scenario', layout: JSON_LAYOUT, records } });
  });
  const isScripted = written.steps.some(({ watermark }) => watermark !== undefined);
  const { name = file, expect } = written;
  return { name, contract, isScripted, steps, expect, parseTime };
}
