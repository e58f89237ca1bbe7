import { Moon, Sun } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useState } from 'react';

const KEY = 'stepgate.theme';

/** The system's choice, until the user makes one. */
export function ThemeSwitch(): ReactNode {
  const [chosen, setChosen] = useState(() => localStorage.getItem(KEY));
  const isDark = chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);
  const flip = (): void => {
    localStorage.setItem(KEY, isDark ? 'light' : 'dark');
    setChosen(localStorage.getItem(KEY));
  };
  return (
    <button
      type="button"
      className="rail-item"
      onClick={flip}
      aria-label={`Switch to the ${isDark ? 'light' : 'dark'} theme`}
    >
      {isDark ? <Sun /> : <Moon />}
    </button>
  );
}
