/** Where a new token starts anyway: before a lone space, or before a comma or CJK stop after a letter. */
export const WORD_START = /(?<=[\p{L}\p{N}\p{P}])(?= [\p{L}\p{N}\p{P}])|(?<=\p{L})(?=[,，、。])/u;

const REMEMBERED = { texts: 32_768, characters: 64 };

/** What is known about short texts. Most words come again, and so do whole instructions and options. */
export class WordMemo<Value> {
  private readonly values = new Map<string, Value>();

  get(text: string): Value | undefined {
    return text.length > REMEMBERED.characters ? undefined : this.values.get(text);
  }

  keep(text: string, value: Value): Value {
    if (text.length > REMEMBERED.characters) return value;
    if (this.values.size >= REMEMBERED.texts) this.values.clear();
    // A copy, since a slice of a string keeps the whole request alive.
    this.values.set(Buffer.from(text).toString(), value);
    return value;
  }
}
