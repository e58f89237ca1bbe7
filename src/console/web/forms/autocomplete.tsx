import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from 'react';
import type { YamlPath } from '../../graph/graph.ts';
import type { Completion } from '../../server/vocabulary.ts';
import { useForm } from './form.tsx';

interface AutocompleteProps {
  readonly path: YamlPath;
  readonly isKey?: boolean;
  readonly text: string;
  readonly label: string;
  readonly placeholder?: string;
  readonly invalid?: boolean;
  /** Whether Enter begins a new line. Shift+Enter always does, in a value. */
  readonly multiline?: boolean;
  readonly prose?: boolean;
  onChange(text: string): void;
  onBlur?(): void;
}

/** A text box that grows with its text, and suggests names, fields and functions. */
export function Autocomplete({
  path,
  isKey = false,
  text,
  label,
  multiline,
  prose,
  invalid,
  placeholder,
  onChange,
  onBlur,
}: AutocompleteProps): ReactNode {
  const { suggest } = useForm();
  const id = useId();
  const box = useRef<HTMLTextAreaElement>(null);
  const nextCaret = useRef<number>(undefined);
  /** Set while suggestions are shown. None is selected until the user types or moves. */
  const [offer, setOffer] = useState<{ caret: number; chosen: number }>();
  const { start = 0, end = 0, words = [] } = offer && !prose ? suggest({ path, isKey, text, caret: offer.caret }) : {};
  const chosen = Math.min(offer?.chosen ?? -1, words.length - 1);

  useLayoutEffect(() => {
    if (nextCaret.current !== undefined) box.current?.setSelectionRange(nextCaret.current, nextCaret.current);
    nextCaret.current = undefined;
  });

  const accept = (word: Completion): void => {
    nextCaret.current = start + word.text.length;
    onChange(text.slice(0, start) + word.text + text.slice(end));
    setOffer(undefined);
  };

  const onKeyDown = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    const { key, currentTarget, nativeEvent } = event;
    const step = words.length > 0 && { ArrowDown: 1, ArrowUp: words.length - 1 }[key];
    const word = words[chosen];
    if (nativeEvent.isComposing) return;
    if (step && offer) setOffer({ ...offer, chosen: (chosen + step) % words.length });
    else if (key === 'Enter' && word) accept(word);
    else if (key === 'Escape' && words.length > 0) setOffer(undefined);
    else if (key === ' ' && event.ctrlKey) setOffer({ caret: currentTarget.selectionStart, chosen: 0 });
    else if (key !== 'Enter' || (!isKey && (multiline || event.shiftKey))) {
      if (/^(Arrow|Home|End)/.test(key)) setOffer(undefined);
      return;
    }
    event.preventDefault();
  };

  return (
    <div className="completing">
      <textarea
        ref={box}
        rows={text.split('\n').length}
        className={prose ? undefined : 'mono'}
        value={text}
        placeholder={placeholder}
        spellCheck={prose ?? false}
        role="combobox"
        aria-label={label}
        aria-invalid={invalid}
        aria-expanded={words.length > 0}
        aria-controls={id}
        aria-activedescendant={chosen < 0 ? undefined : `${id}${chosen}`}
        onKeyDown={onKeyDown}
        onFocus={() => text === '' && setOffer({ caret: 0, chosen: -1 })}
        onChange={({ target: { value, selectionStart } }) => {
          onChange(isKey ? value.replaceAll('\n', '') : value);
          setOffer({ caret: selectionStart, chosen: 0 });
        }}
        onBlur={() => {
          setOffer(undefined);
          onBlur?.();
        }}
      />
      {words.length > 0 && (
        <div className="offers" id={id} role="listbox" tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
          {words.map((word, index) => (
            <button
              key={word.text}
              ref={index === chosen ? (option) => void option?.scrollIntoView({ block: 'nearest' }) : undefined}
              id={`${id}${index}`}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={index === chosen}
              onClick={() => accept(word)}
            >
              <code>{word.text}</code> <small className="clip">{word.note}</small>
            </button>
          ))}
        </div>
      )}
    </div>
  );
}
