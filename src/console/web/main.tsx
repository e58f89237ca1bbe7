import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { Drafts, DraftsContext, isUnsaved } from './design/drafts.ts';
import { ChangesProvider } from './shell/changes.tsx';
import { Shell } from './shell/shell.tsx';

if (location.pathname === '/') history.replaceState(null, '', '/console/');

const drafts = new Drafts();
addEventListener('beforeunload', (event) => {
  if ([...drafts.all.values()].some(isUnsaved)) event.preventDefault();
});

createRoot(document.getElementById('root') as HTMLElement).render(
  <Router base="/console">
    <ChangesProvider>
      <DraftsContext value={drafts}>
        <Shell />
      </DraftsContext>
    </ChangesProvider>
  </Router>,
);
