import { beforeAll, describe, expect, test } from 'vitest';
import { answersJson } from '../../../dist/core/answers.js';
import { writeJson } from '../../../dist/core/json/write.js';
import { readRequest } from '../../../dist/core/request.js';
import {
  delimitedEncoding,
  delimiterIds,
  fittedRows,
  KEV_DELIMITERS,
} from '../../../dist/families/common/delimited.js';
import { fitRequest } from '../../../dist/families/common/fit.js';
import { rowTensors } from '../../../dist/families/kev/tensors.js';
import { Allowance } from '../../../dist/tokenizer/allowance.js';
import { Tokenizer } from '../../../dist/tokenizer/tokenizer.js';
import { QWEN_TOKENIZER } from '../../support/fixtures.js';
import { VECTORS } from '../../support/vectors.js';

const WINDOW = { tokens: 128, options: 32 };
const PAD = 151643;
const REFUSALS = {
  'invalid-not-json': 'invalid_json',
  'invalid-trailing-comma': 'invalid_json',
  'invalid-129-dates': 'limit_exceeded',
};

let tokenizer: Tokenizer;
beforeAll(async () => {
  tokenizer = await Tokenizer.load(QWEN_TOKENIZER);
});

const read = (vector) => readRequest(vector.request_text, { dateFacts: vector.date_facts });
const ones = ({ data }) => [...data.keys()].filter((index) => data[index] === 1);

test('there are 120 vectors', () => expect(VECTORS).toHaveLength(120));

test.each(VECTORS.filter((vector) => vector.error))('$name is refused', (vector) => {
  expect(() => read(vector)).toThrow(expect.objectContaining({ code: REFUSALS[vector.name] ?? 'invalid_request' }));
});

describe("matches Kev's Python", () => {
  test.each(VECTORS.filter((vector) => !vector.error))('$name', async (vector) => {
    const rendered = read(vector);
    expect({ ...rendered, questions: rendered.questions.map(({ warnings: _, ...texts }) => texts) }).toEqual({
      model: vector.model,
      state: vector.state_text,
      questions: vector.questions.map(({ id, type, keys, instruction_text, option_texts }) => ({
        id,
        type,
        keys,
        instructions: instruction_text,
        options: option_texts,
      })),
    });

    const encoding = delimitedEncoding(tokenizer, delimiterIds(tokenizer, KEV_DELIMITERS));
    const allowance = new Allowance(8192, 0);
    const request = { state: await encoding.encodeState({ text: rendered.state }, { allowance }), questions: [] };
    for (const question of rendered.questions) {
      request.questions.push({ ...question, prompt: await encoding.encodeQuestion(question, allowance) });
    }
    const packed = { ids: [...request.state.ids], decide_indexes: [], option_indexes: [] };
    for (const { prompt: branch } of request.questions) {
      packed.option_indexes.push(branch.optionEnds.map((end) => packed.ids.length + end));
      packed.decide_indexes.push(packed.ids.push(...branch.ids) - 1);
    }
    expect(packed).toEqual(vector.packed);
    expect(fitRequest(request, { maxTokens: 8192, overflow: 'refuse' }, 255).inputTokens).toBe(vector.input_tokens);

    for (const [index, { row, row_error }] of vector.questions.entries()) {
      const alone = { ...request, questions: [request.questions[index]] };
      const fitAlone = () => fitRequest(alone, { maxTokens: WINDOW.tokens, overflow: 'truncate' }, WINDOW.options);
      if (row_error) {
        expect(fitAlone).toThrow(expect.objectContaining({ code: row_error }));
        continue;
      }
      const { stateTokensRead, inputTokens } = fitAlone();
      const tensors = rowTensors(alone.state.ids, fittedRows(alone, stateTokensRead)[0], WINDOW, alone.state.padId);
      expect([...tensors.input_ids.data]).toEqual([...row.ids, ...Array(128 - row.ids.length).fill(PAD)]);
      expect(ones(tensors.attention_mask)).toEqual([...row.ids.keys()]);
      expect(ones(tensors.decide_map)).toEqual([row.decide_index]);
      expect(ones(tensors.option_map)).toEqual(row.option_indexes.map((at, option) => option * 128 + at));
      expect([stateTokensRead[0] < alone.state.tokens, inputTokens]).toEqual([row.truncated, row.ids.length]);
    }

    const answered = rendered.questions.map((question, index) => ({
      ...question,
      probabilities: vector.questions[index].probabilities,
    }));
    const answers = writeJson(answersJson(answered));
    expect(answers).toBe(vector.answers_text);
    expect(await tokenizer.tokenize(answers)).toHaveLength(vector.output_tokens);
  });
});
