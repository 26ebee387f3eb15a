import { readFile } from 'node:fs/promises';
import { writeJson } from '../../../dist/core/json/write.js';
import { serveEncoding } from '../../../dist/tokenizer/serve-encoder.js';

// Each letter of the alphabet is a token, and all else is skipped. The state is read as JSON, not as Kev's outline.
serveEncoding(async (alphabetPath) => {
  const alphabet = await readFile(alphabetPath, 'utf8');
  const tokenize = (text) => [...text].map((letter) => alphabet.indexOf(letter)).filter((id) => id >= 0);
  return {
    facts: { temperature: 4, graphTemperature: 2 },
    tokenizer: { tokenize },
    async encodeState({ value }) {
      const ids = tokenize(writeJson(value));
      return { tokens: ids.length, ids };
    },
    async encodeQuestion(question) {
      const options = question.options.map(tokenize);
      return { tokens: options.flat().length, options };
    },
  };
});
