import { Tokenizer } from '../../tokenizer/tokenizer.js';
import { type Piece, paddedRow, serveInputs } from '../serve-inputs.js';

// Version 1 taught files were fitted on vectors that were made in just this way, so none of it may change.

const [MOST_CHARACTERS, MOST_TOKENS, PIECE_TOKENS] = [16_384, 1279, 254];

serveInputs(async (folder: string) => {
  const tokenizer = await Tokenizer.load(folder, 'bare');
  const [open, close] = tokenizer.encode('<|option|><|option_end|>') as [number, number];
  return {
    async split(text, signal) {
      const start = text.slice(0, MOST_CHARACTERS).replace(/\p{Surrogate}$/u, '');
      const all = await tokenizer.tokenize(start.replace(/<\|(\w+)\|>/g, '<¦$1¦>'), signal, MOST_TOKENS);
      const ids = all.slice(0, MOST_TOKENS);
      const pieces: Piece[] = [];
      for (let at = 0; at === 0 || at < ids.length; at += PIECE_TOKENS) {
        pieces.push([open, ...ids.slice(at, at + PIECE_TOKENS), close]);
      }
      return { pieces, isCut: all.length > MOST_TOKENS || text.length > MOST_CHARACTERS };
    },
    tensors(pieces, length) {
      const positions = pieces.flatMap((piece) => [...piece.keys()]);
      return { input_ids: paddedRow(pieces.flat(), length), positions: paddedRow(positions, length) };
    },
  };
});
