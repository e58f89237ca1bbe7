import { CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Fault } from '#model/fault.ts';
import type { FaultLocation } from '../../monitor/fault-place.ts';
import { definitionLink } from '../shell/project.ts';
import { Data } from '../ui/snippet.tsx';

interface FaultProps {
  readonly fault: Fault;
  readonly places?: readonly FaultLocation[];
  /** Before the code. */
  readonly lead?: string;
}

export function FaultCard({ fault, places = [], lead }: FaultProps): ReactNode {
  return (
    <section className="fault" data-tone="error" aria-label="Fault">
      <h3>
        <CircleX /> {lead} {fault.code}
      </h3>
      <p>{fault.reason}</p>
      {places.map((place) => (
        <Excerpt key={place.kind} place={place} />
      ))}
      {fault.detail !== null && (
        <details>
          <summary>Details</summary>
          <Data label="Detail" value={fault.detail} />
        </details>
      )}
    </section>
  );
}

function Excerpt({ place }: { readonly place: FaultLocation }): ReactNode {
  const { file, line, step, excerpt } = place;
  return (
    <figure className="snippet excerpt">
      <figcaption>
        <Link className="clip" title={file} href={definitionLink(place, { step, line })}>
          {file.split('/').at(-1)}:{line}
        </Link>
      </figcaption>
      <ol>
        {excerpt.map((each) => (
          <li key={each.line} data-line={each.line} aria-current={each.line === line}>
            {each.text}
          </li>
        ))}
      </ol>
    </figure>
  );
}
