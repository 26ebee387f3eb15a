import { KevError } from '../core/errors.js';
import { LIMITS } from '../core/limits.js';
import { quote } from '../core/wording.js';

export interface ListedOption {
  readonly name: string;
  readonly description: string | undefined;
}

/** Not the one in `>=5`. */
const EQUALS = /(?<![\\<>!=])=/;

/**
 * The options in a flag's values, such as `billing=Charges, invoices,technical`. Commas part them, but for `\,` and
 * those of prose: before a space or a number's thousands, in a description or when the flag is repeated.
 */
export function listedOptions(flag: string, values: readonly string[], least: number): ListedOption[] {
  const options = values.flatMap((value) => itemsOf(value, values.length > 1)).map(optionOf);
  const refuse = (problem: string): never => {
    throw new KevError('invalid_option', `${flag} ${problem}`);
  };
  if (options.length > LIMITS.options) refuse(`has over ${LIMITS.options} options; split the question`);
  for (const [at, { name }] of options.entries()) {
    if (name === '') refuse('has an option with no name; remove the stray comma, or write it as \\,');
    if (options.findIndex((other) => other.name === name) < at) {
      refuse(`has ${quote(name)} twice; name each once, and write a comma within one as \\,`);
    }
  }
  if (options.length < least) refuse(`has only ${quote(options[0]?.name ?? '')}; give two or more, as in ${flag} a,b`);
  return options;
}

function itemsOf(value: string, isRepeated: boolean): string[] {
  const items: string[] = [];
  for (const piece of value.split(/(?<!\\),/)) {
    const last = items.at(-1);
    const mayGoOn = last !== undefined && (EQUALS.test(last) ? !EQUALS.test(piece) : isRepeated);
    const isProse = /^\s/.test(piece) || (/\d$/.test(last ?? '') && /^\d{3}\b/.test(piece));
    items.push(mayGoOn && isProse ? `${items.pop()},${piece}` : piece);
  }
  return items;
}

function optionOf(item: string): ListedOption {
  const plain = (text: string): string => text.replace(/\\([,=])/g, '$1').trim();
  const at = item.search(EQUALS);
  if (at < 0) return { name: plain(item), description: undefined };
  return { name: plain(item.slice(0, at)), description: plain(item.slice(at + 1)) || undefined };
}
