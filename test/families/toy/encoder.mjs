import { readFile } from 'node:fs/promises';
import { writeJson } from '../../../dist/core/json/write.js';
import { serveEncoding } from '../../../dist/tokenizer/serve-encoder.js';

// Each letter of the alphabet is a token, and all else is skipped. The state is read as JSON, not as Kev's outline.
serveEncoding(async (alphabetPath) => {
  const alphabet = await readFile(alphabetPath, 'utf8');
  const tokenize = (text) => [...text].map((letter) => alphabet.indexOf(letter)).filter((id) => id >= 0);
  return {
    facts: { temperature: 4, graphTemperature: 2 },
    tokenizer: { tokenize, splitsWordsAndDigits: false },
    async encode({ model, questions }, _signal, source) {
      const ids = tokenize(writeJson(source.state));
      const encoded = questions.map((question) => {
        const options = question.options.map(tokenize);
        return { ...question, prompt: { tokens: options.flat().length, options } };
      });
      return { model, state: { tokens: ids.length, ids }, questions: encoded };
    },
  };
});
