import { createInterface } from 'node:readline';
import { UsageError } from '../../contract/errors.js';
import { plural, quoted } from '../../model/text.js';
import { readOnce } from '../../sources/files/read-once.js';
import { estimate, type Estimate } from '../../tools/plan/estimate.js';
import { consumerFor, QUESTIONS } from '../../tools/plan/interview.js';
import { isNearLimit, type MeasureState } from '../../tools/plan/measure-state.js';
import { monthlyCost } from '../../tools/plan/monthly-cost.js';
import { planOf, type ConsumerPlan } from '../../tools/plan/plan.js';
import type { Section } from '../../tools/report.js';
import { bytesText, countText, percentText } from '../common/figures.js';
import { printJson, printLines, printRows } from '../common/output.js';
import { pickConsumer } from '../common/pick-consumer.js';
import { readContract } from '../common/read-contract.js';
import { warn } from '../common/terminal.js';
import type { PlanArgs } from './options.js';
import { costLines } from './print-cost.js';

const TEXT_WIDTH = 84;
const HELD = { window: 'open window', absence: 'key' };

export async function action(args: PlanArgs): Promise<void> {
  const { contract: path, input, consumer: name, format } = args;
  if (path === undefined) {
    if (input)
      throw new UsageError('A sample needs a contract. latemark init SAMPLE proposes one.');
    const settings = await ask();
    return format === 'json'
      ? printJson({ yaml: consumerFor(settings) })
      : printLines([consumerFor(settings).trimEnd()]);
  }
  const contract = readContract(path);
  const consumers =
    name === undefined ? contract.consumers : [pickConsumer(contract.consumers, name)];
  const reading = {
    contract,
    changedFiles: 'new',
    sort: args.sort,
    warn,
    warnOfOrder: warn,
  } as const;
  const sample = input && readOnce({ ...reading, paths: input });
  const estimates = sample ? await estimate(contract, consumers, sample) : [];
  const plans = consumers.map((consumer, at) => {
    if (estimates[at] === null)
      warn(`The sample has too few events of ${consumer.name} to estimate from.`);
    for (const state of estimates[at]?.figures.measure_state.filter(isNearLimit) ?? []) {
      warn(
        `${consumer.name}: ${stateLine(state)} Past ${countText(state.limit!)} the run stops. Use a shorter window, or a key with more values.`,
      );
    }
    return planOf(contract, consumer, estimates[at]?.figures ?? null);
  });
  const usages = estimates.flatMap((measured) => measured?.usage ?? []);
  const cost = usages.length > 0 ? monthlyCost(contract.retention, usages) : null;
  if (format === 'json') return printJson({ consumers: plans, monthly_cost: cost });
  if (format !== 'table') return printRows([planRows(plans)], format);
  const blocks = [...plans.map(planLines), ...(cost ? [costLines(cost)] : [])];
  return printLines(blocks.flatMap((lines) => ['', ...lines]).slice(1));
}

/** Asks on stderr, so that stdout holds only the consumer. A pipe gives an answer on each line. */
async function ask(): Promise<string[]> {
  const { stdin, stderr } = process;
  const reader = createInterface({ input: stdin, terminal: false });
  const answers = reader[Symbol.asyncIterator]();
  const settings: string[] = [];
  try {
    while (settings.length < QUESTIONS.length) {
      const question = QUESTIONS[settings.length]!;
      if (stdin.isTTY) stderr.write(`${question.text} (${question.choices}) `);
      const line = await answers.next();
      if (line.done) {
        throw new UsageError(
          `No answer to "${question.text}" Give three answers, one on each line, or name a contract.`,
        );
      }
      const setting = question.read(line.value.trim().toLowerCase());
      if (setting !== undefined) settings.push(setting);
      else if (!stdin.isTTY) {
        throw new UsageError(
          `${quoted(line.value)} does not answer "${question.text}" Write ${question.choices}.`,
        );
      }
    }
  } finally {
    reader.close();
  }
  return settings;
}

function planLines(plan: ConsumerPlan): string[] {
  const topics: [string, string[]][] = [
    ['A late event', plan.late_path],
    ['State', [plan.state]],
    ['Its sink must', [plan.sink]],
    ['Estimate', plan.estimate ? estimateLines(plan.estimate, HELD[plan.kind]) : []],
    ['On Dataflow', plan.dataflow],
  ];
  const lines = topics.flatMap(([topic, texts]) =>
    texts.flatMap(wrapped).map((line, at) => `  ${(at === 0 ? topic : '').padEnd(14)}${line}`),
  );
  return [plan.consumer, ...lines];
}

function wrapped(text: string): string[] {
  const lines = text.match(new RegExp(`\\S.{0,${TEXT_WIDTH - 3}}(?= |$)`, 'g')) ?? [];
  return lines.map((line, at) => (at > 0 ? `  ${line}` : line));
}

function estimateLines(figures: Estimate, held: string): string[] {
  const { rows, ledger, dead_letters } = figures.stored_bytes_per_day;
  return [
    `At the sample's rate: ${countText(figures.events_per_day)} events a day, ${percentText(figures.too_late_share)} too late.`,
    `Memory: about ${bytesText(figures.memory_bytes)} for ${plural(figures.open_windows, held)}.`,
    ...figures.measure_state.map(stateLine),
    `Each day: ${plural(figures.rows_per_day, 'row')} (${bytesText(rows)}), ${bytesText(ledger)} of ledger, ${bytesText(dead_letters)} of dead letters.`,
  ];
}

function stateLine(state: MeasureState): string {
  const { formula, most_entries: seen, projected_entries: projected, limit, memory_bytes } = state;
  const entries = plural(seen, limit === null ? 'count' : 'value');
  const whole =
    projected > 1.1 * seen
      ? `, or ${countText(projected)} in a whole window if new ones keep coming`
      : '';
  return `${formula} keeps up to ${entries} for one key and window${whole}: about ${bytesText(memory_bytes)} for all.`;
}

function planRows(plans: ConsumerPlan[]): Section {
  const rows = plans.map(({ late_path, dataflow, estimate: figures, ...plan }) => ({
    ...plan,
    late_path: late_path.join(' '),
    dataflow: dataflow.join(' '),
    memory_bytes: figures?.memory_bytes ?? null,
    stored_bytes_per_day:
      figures && Object.values(figures.stored_bytes_per_day).reduce((a, b) => a + b),
  }));
  const columns = {
    consumer: 'STRING',
    kind: 'STRING',
    state_kept_ms: 'INT64',
    windows_per_key: 'INT64?',
    memory_bytes: 'INT64?',
    stored_bytes_per_day: 'INT64?',
    late_path: 'STRING',
    state: 'STRING',
    sink: 'STRING',
    dataflow: 'STRING',
  } as const;
  return { columns, pages: [rows] };
}
