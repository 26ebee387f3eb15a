import { READING_SETTINGS, type ReadingSettings } from '../../core/playground.js';
import type { Reading } from './use-reading.js';

interface Field {
  readonly label: string;
  /** Each value, with its words. A field with none is typed. */
  readonly options?: Readonly<Record<string, string>>;
  readonly example?: string;
}

const FIELDS: Record<keyof ReadingSettings, Field> = {
  'input-format': {
    label: 'Format',
    options: { csv: 'A table', lines: 'A text on each line', json: 'JSON', jsonl: 'JSON Lines', mbox: 'A mailbox' },
  },
  delimiter: { label: 'Separator', options: { ',': 'Comma', ';': 'Semicolon', '\t': 'Tab', '|': 'Bar' } },
  'header-line': { label: 'Header line', example: 'such as 3' },
  encoding: { label: 'Encoding', example: 'such as windows-1251' },
  sheet: { label: 'Sheet', example: 'name or number' },
};
const FLAGS = new RegExp(`--(${READING_SETTINGS.join('|')})(?: (lines|jsonl|windows-1251))?`, 'g');

/** The readers name the command's flags, and this page has fields in their place. */
export function inPageWords(message: string): string {
  const worded = message
    .replace('give --column a field that only one has, or ', '')
    .replace(FLAGS, (_, flag, value) => {
      const { label, options } = FIELDS[flag as keyof ReadingSettings];
      return value ? `“${label}: ${options?.[value] ?? value}”` : `“${label}”`;
    });
  return /[.…]$/.test(worded) ? worded : `${worded}.`;
}

export function ReadingSettingsForm({ reading: { last, readFile } }: { reading: Reading }) {
  if (!last) return null;
  return (
    <form
      class="line wraps settings"
      aria-label="How to read the file"
      onSubmit={(event) => {
        event.preventDefault();
        readFile(last.file, Object.fromEntries(new FormData(event.currentTarget)));
      }}
    >
      {READING_SETTINGS.map((name) => {
        const { label, options, example } = FIELDS[name];
        return (
          // biome-ignore lint/a11y/noLabelWithoutControl: it holds one of the two
          <label key={name} class="hint">
            {label}
            {options ? (
              <select name={name}>
                {Object.entries({ '': 'Automatic', ...options }).map(([value, words]) => (
                  <option key={value} value={value} selected={value === last.settings[name] || undefined}>
                    {words}
                  </option>
                ))}
              </select>
            ) : (
              <input name={name} placeholder={example} defaultValue={last.settings[name]} />
            )}
          </label>
        );
      })}
      <button type="submit">Read it again</button>
    </form>
  );
}
