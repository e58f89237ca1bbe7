import type { ComponentType } from 'react';
import type { JsonObject } from '#model/json.ts';
import type { Entry } from '../../server/outline.ts';
import { PreviewPanel, TryPanel } from '../try/panels.tsx';

export interface PanelProps {
  readonly definition: Entry;
  /** The definition as it is being edited. */
  readonly keys: JsonObject;
  /** The id of the step that is selected in the diagram. */
  readonly step: string | undefined;
  /** Whether its file has changes that are not saved, and so would not run. */
  readonly unsaved: boolean;
}

/** A tab beside a definition, after those that edit it. */
export interface Panel {
  readonly id: string;
  readonly label: string;
  readonly kinds: readonly Entry['kind'][];
  readonly Component: ComponentType<PanelProps>;
}

export const PANELS: readonly Panel[] = [
  { id: 'preview', label: 'Preview', kinds: ['mapping', 'task'], Component: PreviewPanel },
  { id: 'try', label: 'Try', kinds: ['process', 'taskflow', 'mapping', 'task', 'connection'], Component: TryPanel },
];
