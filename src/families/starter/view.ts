import type { Segment } from './passes.js';
import { TextInPieces } from './questions.js';
import { PIECE_TOKENS, type Sentence, type StarterState } from './tokens.js';
import type { ReadState, TopicHead } from './topic-head.js';

/** The sentences of a state's first `tokensRead`, which count its opening delimiter. The last may be cut. */
export function sentencesRead({ sentences }: StarterState, tokensRead: number): Sentence[] {
  return sentences.flatMap((sentence) => {
    const tokens = Math.min(sentence.tokens, tokensRead - 1 - sentence.start);
    const ids = sentence.ids.slice(0, Math.ceil((sentence.ids.length * tokens) / sentence.tokens));
    return tokens > 0 ? [{ ...sentence, tokens, ids }] : [];
  });
}

/** The sentences of a state that some questions see, on their way through the topic network. */
export class View {
  private text: TextInPieces | undefined;
  private state: ReadState | undefined;

  /** `ids` are those sentences as the topic network's tokens, between delimiters. */
  constructor(
    readonly sentences: readonly Sentence[],
    ids: readonly number[],
    private readonly head: TopicHead,
  ) {
    this.text = new TextInPieces(ids);
  }

  /** Undefined until nothing is missing. */
  get read(): ReadState | undefined {
    const tokens = this.text?.tokens;
    if (tokens) [this.state, this.text] = [this.head.readState(tokens), undefined];
    return this.state;
  }

  missing(): Iterable<Segment> {
    return this.text?.missing() ?? [];
  }

  /** For each sentence, the highest value among its tokens. `byToken` also has values for each piece's delimiters. */
  highest(byToken: readonly number[]): number[] {
    const inner = byToken.filter((_, at) => (at + 1) % (PIECE_TOKENS + 2) > 1);
    let end = 0;
    return this.sentences.map(({ tokens }) => {
      end += tokens;
      return Math.max(0, ...inner.slice(end - tokens, end));
    });
  }
}
