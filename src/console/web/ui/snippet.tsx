import { Check, Copy } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Json } from '#model/json.ts';
import { IconButton } from './button.tsx';
import { Code } from './code.tsx';

/** More than this goes into the editor, which draws only what is in view. */
const PLAIN_LENGTH = 4000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?)/;

export function CopyButton({ text, label }: { readonly text: string; readonly label: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), 1500) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = (): Promise<void> => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return <IconButton icon={copied ? Check : Copy} label={copied ? 'Copied' : `Copy ${label}`} onClick={copy} />;
}

interface SnippetProps {
  readonly label: string;
  readonly text: string;
  readonly language?: 'json' | 'text';
}

/** A titled piece of text, to read and to copy. */
export function Snippet({ label, text, language = 'text' }: SnippetProps): ReactNode {
  return (
    <figure className="snippet" aria-label={label}>
      <figcaption>
        <span className="grow">{label}</span>
        <CopyButton text={text} label={label} />
      </figcaption>
      {text.length > PLAIN_LENGTH ? (
        <Code text={text} language={language} label={`${label}, in full`} />
      ) : (
        <pre>{language === 'json' ? coloured(text) : text}</pre>
      )}
    </figure>
  );
}

/** Renders nothing for a value that is absent or empty. */
export function Data({ label, value }: { readonly label: string; readonly value: Json | undefined }): ReactNode {
  const text = JSON.stringify(value ?? {}, null, 2);
  return text !== '{}' && <Snippet label={label} text={text} language="json" />;
}

function coloured(json: string): ReactNode {
  return json.split(JSON_TOKEN).map((part, index) => (
    <span key={index} className={index % 2 ? (part.endsWith(':') ? 'tok-propertyName' : 'tok-string') : undefined}>
      {part}
    </span>
  ));
}
