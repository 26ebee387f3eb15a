import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import {
  BLANK_OPTION,
  KINDS,
  type Kind,
  keyOfOption,
  nameFor,
  newKey,
  type Option,
  problemOf,
  type Question,
} from '../form.js';
import { once } from '../parts.js';

const EXAMPLES: Record<Kind, string> = {
  noul: 'Is the customer asking for a refund?',
  choice: 'Which team should handle this?',
  score: 'How urgent is this?',
};

interface Props {
  readonly question: Question;
  readonly all: readonly Question[];
  onChange(question: Question, loss?: string): void;
  onRemove(): void;
}

export function QuestionEditor({ question, all, onChange, onRemove }: Props) {
  const group = useId();
  const { name, type, instructions, isNamed, others } = question;
  const problem = problemOf(question, all);

  function reword(text: string): void {
    const rest = all.filter((other) => other !== question);
    onChange({
      ...question,
      instructions: text,
      instructionsJson: undefined,
      name: isNamed ? name : nameFor(text, rest),
    });
  }

  function retype(kind: Kind): void {
    const options = question.options.map((option): Option => ({ ...option, json: undefined }));
    while (options.length < 2) options.push(BLANK_OPTION);
    onChange({ ...question, type: kind, options });
  }

  return (
    <fieldset class="card question" aria-label={`Question ${all.indexOf(question) + 1}`}>
      <div class="line">
        <textarea
          rows={1}
          onKeyDown={(event) =>
            event.key === 'Enter' && !event.shiftKey && !event.isComposing && event.preventDefault()
          }
          class="wording"
          dir="auto"
          aria-label="Question"
          placeholder={`Such as: ${EXAMPLES[type]}`}
          value={instructions}
          onInput={({ currentTarget }) => reword(currentTarget.value)}
        />
        <button type="button" class="remove" aria-label="Remove the question" onClick={once(onRemove)}>
          ×
        </button>
      </div>
      <div class="line wraps">
        <div class="segments" role="radiogroup" aria-label="Kind of answer">
          {Object.entries(KINDS).map(([kind, words]) => (
            <label key={kind}>
              <input type="radio" name={group} checked={kind === type} onChange={() => retype(kind as Kind)} />
              {words}
            </label>
          ))}
        </div>
        <label class="hint name" title="Names its column in downloads, and its answer in code">
          Name
          <input
            dir="auto"
            spellcheck={false}
            value={name}
            onInput={({ currentTarget }) => onChange({ ...question, name: currentTarget.value, isNamed: true })}
          />
        </label>
      </div>
      {type !== 'noul' && (
        <Options question={question} onChange={(options, loss) => onChange({ ...question, options }, loss)} />
      )}
      {others && <p class="hint">It has more fields, which the JSON view shows.</p>}
      {problem && <p class="hint problem">{problem}</p>}
    </fieldset>
  );
}

/** A pasted list, without its bullets or numbers. In a pick-one question, a line may read "name: meaning". */
function listedOptions(text: string, type: Kind): Option[] {
  const lines = text.split(/[\r\n]+/).map((line) => line.replace(/^\s*([-*•]|\d+[.)])\s+/, '').trim());
  return lines.filter(Boolean).map((line) => {
    const [, name = line, meaning = ''] = (type === 'choice' && /^(.+?)(?::\s|\t)\s*(.*)$/.exec(line)) || [];
    return { key: newKey(), name, meaning };
  });
}

interface OptionsProps {
  readonly question: Question;
  onChange(options: Option[], loss?: string): void;
}

function Options({ question: { type, options }, onChange }: OptionsProps) {
  const noun = type === 'choice' ? 'Option' : 'Level';
  const list = useRef<HTMLDivElement>(null);
  const toFocus = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (toFocus.current === undefined) return;
    const places = list.current?.querySelectorAll<HTMLElement>('.option-name, .add');
    places?.[Math.min(toFocus.current, places.length - 1)]?.focus();
    toFocus.current = undefined;
  });

  function splice(at: number, removed: number, ...added: Option[]): void {
    toFocus.current = at;
    onChange(
      options.toSpliced(at, removed, ...added),
      removed ? `removing ${options[at]?.name || 'an option'}` : undefined,
    );
  }

  function onPaste(event: ClipboardEvent, at: number): void {
    const listed = listedOptions(event.clipboardData?.getData('text/plain') ?? '', type);
    if (listed.length < 2) return;
    event.preventDefault();
    const { selectionStart, selectionEnd, value } = event.currentTarget as HTMLInputElement;
    const isReplaced = selectionStart === 0 && selectionEnd === value.length;
    const pasted = options.toSpliced(isReplaced ? at : at + 1, Number(isReplaced), ...listed);
    onChange(
      pasted.filter(({ name, meaning, json }) => name || meaning || json),
      'pasting a list',
    );
  }

  function onKeyDown(event: KeyboardEvent, at: number): void {
    if (event.key !== 'Enter' || event.ctrlKey || event.metaKey || event.isComposing) return;
    if (options[at + 1]?.name === '') splice(at + 1, 0);
    else splice(at + 1, 0, BLANK_OPTION);
  }

  return (
    <div class="options" ref={list}>
      {options.map((option, at) => {
        const rename = (name: string) =>
          onChange(
            options.with(at, {
              ...option,
              key: keyOfOption(option) || newKey(),
              name,
              json: type === 'choice' ? option.json : undefined,
            }),
          );
        const end = at === 0 ? 'The lowest level' : at === options.length - 1 ? 'The highest level' : noun;
        return (
          <div key={at} class="line">
            <input
              class="option-name"
              dir="auto"
              aria-label={`${noun} ${at + 1}`}
              placeholder={type === 'choice' ? noun : end}
              value={option.name}
              onInput={({ currentTarget }) => rename(currentTarget.value)}
              onChange={({ currentTarget: { value } }) => value !== value.trim() && rename(value.trim())}
              onKeyDown={(event) => onKeyDown(event, at)}
              onPaste={(event) => onPaste(event, at)}
            />
            {type === 'choice' && (
              <input
                class="option-meaning"
                dir="auto"
                aria-label={`Meaning of option ${at + 1}`}
                placeholder="What it covers (optional)"
                value={option.meaning}
                onInput={({ currentTarget }) =>
                  onChange(options.with(at, { ...option, meaning: currentTarget.value, json: undefined }))
                }
                onKeyDown={(event) => onKeyDown(event, at)}
              />
            )}
            <button
              type="button"
              class="remove"
              aria-label={`Remove ${noun.toLowerCase()} ${at + 1}`}
              onClick={once(() => splice(at, 1))}
            >
              ×
            </button>
          </div>
        );
      })}
      <button type="button" class="quiet add" onClick={() => splice(options.length, 0, BLANK_OPTION)}>
        + Add {type === 'choice' ? 'an option' : 'a higher level'}
      </button>
    </div>
  );
}
