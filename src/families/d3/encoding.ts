import type { JsonValue } from '../../core/json/value.js';
import type { Encoded, EncodedRequest, RenderedQuestion } from '../../core/request.js';
import type { CheckedQuestion, RequestIssue } from '../../core/request-schema.js';
import type { Allowance } from '../../tokenizer/allowance.js';
import type { Encoding, ModelFacts, StateLimits } from '../../tokenizer/serve-encoder.js';
import { Tokenizer } from '../../tokenizer/tokenizer.js';
import { delimiterMissing, withoutSpecialTokens } from '../common/delimited.js';
import { AFTER_STATE, BEFORE_STATE, CLOSING, OPENING, questionText, stateText, TEMPLATE_TOKENS } from './prompt.js';

export interface ChatState extends Encoded {
  /** What precedes it in every row. Each question counts these as its own. */
  readonly opening: readonly number[];
  /** With what is just before and after it, as far as the window could take them. */
  readonly ids: Int32Array;
  /** Those of what is after it, for a state that is cut. */
  readonly ending: readonly number[];
  /** Counts of `ids` that end a word. Cut there, a state's text has exactly those ids and then `ending`. */
  readonly wordEnds: readonly number[];
}

export interface ChatPrompt extends Encoded {
  /** What follows the state in a row. Its last token is the one that decides. */
  readonly ids: Int32Array;
  /** Why d3 cannot take it. The plan refuses it, so that its tokens can still be counted. */
  readonly issue: RequestIssue | undefined;
}

export type ChatRequest = EncodedRequest<ChatState, ChatPrompt>;

/** d3 was trained with Qwen2's word pattern. Its tokenizer.json has Qwen3.5's, which keeps marks with their letters. */
const QWEN2_WORDS = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
const PRE_TOKENIZER = {
  type: 'Sequence',
  pretokenizers: [
    { type: 'Split', pattern: { Regex: QWEN2_WORDS }, behavior: 'Isolated', invert: false },
    { type: 'ByteLevel', add_prefix_space: false, trim_offsets: false, use_regex: false },
  ],
};

/** Under that pattern, nothing that follows such a place changes the tokens before it. */
const WORD_END = /(?<=[\p{L}\p{N}])(?=[\s\p{P}])/u;
/** Far more than prose has. */
const CHARACTERS_A_TOKEN = 16;

/** Turns requests into the tokens of d3's prompt. */
export class ChatEncoding implements Encoding {
  private readonly opening: readonly number[];
  private readonly ending: readonly number[];
  private readonly closing: readonly number[];
  /** The first character of any added token. */
  private readonly addedStart: RegExp;

  static async load(
    folder: string,
    codes: readonly string[],
    facts: ModelFacts,
    cacheDir?: string,
  ): Promise<ChatEncoding> {
    const tokenizer = await Tokenizer.load(folder, 'bare', cacheDir, { pre_tokenizer: PRE_TOKENIZER });
    const token = TEMPLATE_TOKENS.find((each) => !tokenizer.added.some(({ content }) => content === each));
    if (token) throw delimiterMissing(tokenizer, `${token} token`, 'chat', { token });
    return new ChatEncoding(tokenizer, codes, facts);
  }

  private constructor(
    readonly tokenizer: Tokenizer,
    private readonly codes: readonly string[],
    readonly facts: ModelFacts,
  ) {
    this.opening = tokenizer.encode(OPENING);
    this.ending = tokenizer.encode(AFTER_STATE);
    this.closing = tokenizer.encode(CLOSING);
    const added = tokenizer.added.map(({ content }) => content.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
    this.addedStart = new RegExp(`(?=${added.join('|')}).`, 'gu');
  }

  async encodeQuestion(
    { id }: RenderedQuestion,
    allowance: Allowance,
    signal: AbortSignal,
    source: CheckedQuestion,
  ): Promise<ChatPrompt> {
    const { text, issue } = questionText(id, source, this.codes);
    const ids = (await this.tokenizer.tokenize(this.defused(text), signal, allowance.most)).concat(this.closing);
    return { ...allowance.spend(this.opening.length + ids.length, 'question'), ids: Int32Array.from(ids), issue };
  }

  async encodeState(
    { value }: { value: JsonValue },
    { allowance, mayCut }: StateLimits,
    signal: AbortSignal,
  ): Promise<ChatState> {
    const { opening, ending } = this;
    const text = BEFORE_STATE + this.defused(stateText(value));
    const found = await this.tokenizer.tokenize(text + AFTER_STATE, signal, allowance.most);
    const ids = Int32Array.from(found.slice(0, allowance.window));
    const wordEnds = mayCut ? await this.wordEnds(text, ids, signal) : [];
    return { ...allowance.spend(found.length, 'state'), opening, ids, ending, wordEnds };
  }

  private async wordEnds(text: string, ids: Int32Array, signal: AbortSignal): Promise<number[]> {
    const words = text.slice(0, ids.length * CHARACTERS_A_TOKEN).split(WORD_END);
    const ends: number[] = [];
    let end = 0;
    for (const word of words.slice(0, -1)) {
      const own = await this.tokenizer.tokenize(word, signal, ids.length - end);
      // They part at the window's end, and after one of the few letters that are normalized to a letter and a mark.
      if (own.some((id, at) => id !== ids[end + at])) break;
      end += own.length;
      ends.push(end);
    }
    return ends;
  }

  /** Users' text gives no added token, whether it has the form `<|name|>` or another, such as `<think>`. */
  private defused(text: string): string {
    return withoutSpecialTokens(text).replace(this.addedStart, '$&¦');
  }
}
