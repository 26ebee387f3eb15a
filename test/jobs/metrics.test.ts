import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { softmax } from '../../dist/core/probabilities.js';
import { crossValidatedFit, fitTemperature } from '../../dist/jobs/eval/fit.js';
import { classReports, NO_OPTION } from '../../dist/jobs/eval/metrics.js';
import { questionReport } from '../../dist/jobs/eval/question-report.js';
import { FIXTURES } from '../support/fixtures.js';

// Made by tools/eval_metrics.py.
const { cases } = JSON.parse(readFileSync(join(FIXTURES, 'eval-metrics.json'), 'utf8'));

const samplesOf = ({ logits, labels }) =>
  logits.map((row, index) => ({ logits: row, label: labels[index], stateKey: String(index) }));

function reportOn(data, { maxError = 0.05, type = 'score', refused = 0 } = {}) {
  const predictions = samplesOf(data).map(({ logits, label }) => ({
    label,
    probabilities: softmax(logits),
    keys: Object.keys(logits),
  }));
  return questionReport(type, { scored: predictions.length, refused }, predictions, maxError);
}

describe.each(cases)('against scikit-learn: $name', (expected) => {
  test('the scores', () => {
    const report = reportOn(expected);
    for (const metric of ['accuracy', 'brier', 'ece', 'log_loss', 'mean_absolute_error']) {
      expect(report[metric], metric).toBeCloseTo(expected[metric], 10);
    }
    expect(report.baseline.accuracy).toBeCloseTo(expected.baseline, 10);
  });

  test('precision and recall', () => {
    const matrix = expected.confusion_matrix;
    const total = (counts) => counts.reduce((a, b) => a + b);
    const predictions = samplesOf(expected).map(({ logits, label }) => ({
      label,
      probabilities: logits,
      keys: Object.keys(logits),
    }));
    const classes = matrix.map((counts, at) => {
      const [rows, answers] = [total(counts), total(matrix.map((row) => row[at]))];
      return {
        key: `${at}`,
        label: `${at}`,
        rows,
        precision: answers ? counts[at] / answers : null,
        recall: rows ? counts[at] / rows : null,
      };
    });
    expect(classReports(predictions, String)).toEqual(classes);
  });

  test('the confusions', () => {
    const wrong = expected.confusion_matrix
      .flatMap((counts, label) => counts.map((rows, answer) => ({ label: `${label}`, answer: `${answer}`, rows })))
      .filter(({ label, answer, rows }) => label !== answer && rows > 0);
    expect(reportOn(expected).confusions).toEqual(wrong.sort((a, b) => b.rows - a.rows));
  });

  test.each(expected.automation)(
    'the threshold at $max_error',
    ({ max_error, threshold, rows = 0, errors = 0, error_bound }) => {
      expect(reportOn(expected, { maxError: max_error, refused: 50 }).automation).toEqual({
        threshold: threshold ?? null,
        rows,
        errors,
        share: rows / 200,
        error_bound: error_bound === undefined ? null : expect.closeTo(error_bound, 10),
      });
    },
  );

  test('the temperature', () => {
    expect(fitTemperature(samplesOf(expected))).toBeCloseTo(expected.temperature, 3);
  });
});

test('min_confidence passes the rows that the threshold passes', () => {
  const { min_confidence, rows } = reportOn(cases[2], { type: 'choice' }).automation;
  const confidences = cases[2].logits.map((logits) => (Math.max(...softmax(logits)) - 1 / 3) / (2 / 3));
  expect(confidences.filter((confidence) => confidence >= min_confidence)).toHaveLength(rows);
});

test('the gain is measured on rows that the temperature has not seen', () => {
  const samples = samplesOf(cases[1]);
  const { temperature, held_out } = crossValidatedFit(samples, 1);
  expect(held_out.before.log_loss).toBeCloseTo(cases[1].log_loss, 10);
  expect(held_out.after.log_loss).toBeLessThan(held_out.before.log_loss);
  // No temperature beats the fitted one on its own rows, so an honest figure is worse than that.
  expect(held_out.after.log_loss).toBeGreaterThan(
    crossValidatedFit(samples, temperature).held_out.before.log_loss + 1e-4,
  );
  // Copies of a row do not leak into the other folds.
  expect(crossValidatedFit([...samples, ...samples], 1).held_out.after.log_loss).toBeCloseTo(
    held_out.after.log_loss,
    8,
  );
  expect(() => crossValidatedFit(samples.slice(0, 9), 1)).toThrow(/at least 10/);
});

test('a row that is held back counts for no threshold, and one that no option fits is wrong', () => {
  const sure = { keys: ['a', 'b'], probabilities: [0.99, 0.01], label: 0 };
  const predictions = [...Array(60).fill(sure), { ...sure, label: 1, isHeldBack: true }, { ...sure, label: NO_OPTION }];
  const report = questionReport('choice', { scored: 62, refused: 0 }, predictions, 0.1);
  expect(report).toMatchObject({ accuracy: 60 / 62, automation: { rows: 61, errors: 1, share: 61 / 62 } });
  expect(report.confusions).toContainEqual({ label: '(none of these)', answer: 'a', rows: 1 });
  expect(report.log_loss).toBeCloseTo(-(60 * Math.log(0.99) + Math.log(0.01)) / 61, 10);
});
