import { Activity, BookOpen, FolderOpen, type LucideIcon, Mail, Workflow } from 'lucide-react';
import type { ComponentType } from 'react';
import { Design } from './design/design.tsx';
import { FilesPage } from './monitor/files-page.tsx';
import { OutboxPage } from './monitor/outbox-page.tsx';
import { RunPage } from './monitor/run-page.tsx';
import { RunsPage } from './monitor/runs-page.tsx';
import { PortalPage } from './portal/portal-page.tsx';

export interface Section {
  readonly label: string;
  readonly icon: LucideIcon;
  /** Where its entry in the rail leads. The paths of its pages begin with this. */
  readonly path: string;
  /** By route, under `/console`: `/runs/:id`. */
  readonly pages: Readonly<Record<string, ComponentType>>;
}

export const SECTIONS: readonly Section[] = [
  { label: 'Design', icon: Workflow, path: '/', pages: { '/': Design, '/definition': Design, '/source': Design } },
  { label: 'Runs', icon: Activity, path: '/runs', pages: { '/runs': RunsPage, '/runs/:id': RunPage } },
  { label: 'Outbox', icon: Mail, path: '/outbox', pages: { '/outbox': OutboxPage } },
  { label: 'Files', icon: FolderOpen, path: '/files', pages: { '/files': FilesPage } },
  { label: 'API', icon: BookOpen, path: '/portal', pages: { '/portal': PortalPage } },
];
