import { type ReactNode, useState } from 'react';

interface SplitProps {
  /** The name under which the side's width is remembered. */
  readonly name: string;
  readonly side: ReactNode;
  readonly children: ReactNode;
}

const [MIN_WIDTH, DEFAULT_WIDTH, MAX_WIDTH] = [320, 440, 1100];
const NUDGES: Readonly<Record<string, number>> = { ArrowLeft: 40, ArrowRight: -40 };

/** A main part, and at its right a side whose edge can be dragged. */
export function Split({ name, side, children }: SplitProps): ReactNode {
  const key = `stepgate.width.${name}`;
  const [width, setWidth] = useState(() => Number(localStorage.getItem(key) ?? DEFAULT_WIDTH));
  const resize = (wanted: number): void => {
    const next = Math.min(Math.max(wanted, MIN_WIDTH), MAX_WIDTH);
    localStorage.setItem(key, String(next));
    setWidth(next);
  };
  return (
    <div className="split">
      <div className="split-main">{children}</div>
      <hr
        aria-label="Width of the side panel"
        aria-orientation="vertical"
        aria-valuenow={width}
        tabIndex={0}
        onKeyDown={({ key }) => resize(width + (NUDGES[key] ?? 0))}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={(event) =>
          event.currentTarget.hasPointerCapture(event.pointerId) && resize(innerWidth - event.clientX)
        }
      />
      <aside className="split-side" style={{ width }}>
        {side}
      </aside>
    </div>
  );
}
